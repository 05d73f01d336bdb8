//! Godot's values.

use crate::{Error, Result};

/// An object inside the engine, by its instance id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Object(pub u64);

macro_rules! types {
    ($($variant:ident $(= $name:literal)?),* $(,)?) => {
        /// `Variant.Type`, in the engine's own order.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Type { $($variant),* }

        impl Type {
            pub const ALL: &[Type] = &[$(Type::$variant),*];

            /// The name that GDScript uses.
            pub fn name(self) -> &'static str {
                match self { $(Type::$variant => [$($name,)? stringify!($variant)][0]),* }
            }
        }
    };
}

types! {
    Nil, Bool = "bool", Int = "int", Float = "float", String,
    Vector2, Vector2i, Rect2, Rect2i, Vector3, Vector3i, Transform2D, Vector4, Vector4i,
    Plane, Quaternion, Aabb = "AABB", Basis, Transform3D, Projection, Color,
    StringName, NodePath, Rid = "RID", Object, Callable, Signal, Dictionary, Array,
    PackedByteArray, PackedInt32Array, PackedInt64Array, PackedFloat32Array, PackedFloat64Array,
    PackedStringArray, PackedVector2Array, PackedVector3Array, PackedColorArray, PackedVector4Array,
}

impl Type {
    pub fn from_id(id: i64) -> Option<Type> {
        Self::ALL.get(usize::try_from(id).ok()?).copied()
    }

    pub fn from_name(name: &str) -> Option<Type> {
        Self::ALL.iter().copied().find(|kind| kind.name() == name)
    }

    /// How many numbers make up a vector, matrix or colour.
    pub fn components(self) -> Option<usize> {
        use Type::*;
        Some(match self {
            Vector2 | Vector2i => 2,
            Vector3 | Vector3i => 3,
            Rect2 | Rect2i | Vector4 | Vector4i | Plane | Quaternion | Color => 4,
            Transform2D | Aabb => 6,
            Basis => 9,
            Transform3D => 12,
            Projection => 16,
            _ => return None,
        })
    }

    pub fn has_integer_components(self) -> bool {
        matches!(self, Type::Vector2i | Type::Vector3i | Type::Vector4i | Type::Rect2i)
    }

    /// What a packed array holds.
    pub fn element(self) -> Option<Type> {
        use Type::*;
        Some(match self {
            PackedByteArray | PackedInt32Array | PackedInt64Array => Int,
            PackedFloat32Array | PackedFloat64Array => Float,
            PackedStringArray => String,
            PackedVector2Array => Vector2,
            PackedVector3Array => Vector3,
            PackedVector4Array => Vector4,
            PackedColorArray => Color,
            _ => return None,
        })
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Variant {
    #[default]
    Nil,
    Bool(bool),
    Int(i64),
    Float(f64),
    String(String),
    StringName(String),
    NodePath(String),
    /// A vector, matrix or colour, with its numbers in the order of its Godot literal.
    Math(Type, Vec<f64>),
    Rid(u64),
    Object(Object),
    /// The engine sends nothing about a callable but its type.
    Callable,
    Signal(Object, String),
    Dictionary(Vec<(Variant, Variant)>),
    Array(Vec<Variant>),
    Bytes(Vec<u8>),
    /// Any packed array but bytes.
    Packed(Type, Vec<Variant>),
}

impl Variant {
    pub fn kind(&self) -> Type {
        match self {
            Self::Nil => Type::Nil,
            Self::Bool(_) => Type::Bool,
            Self::Int(_) => Type::Int,
            Self::Float(_) => Type::Float,
            Self::String(_) => Type::String,
            Self::StringName(_) => Type::StringName,
            Self::NodePath(_) => Type::NodePath,
            Self::Rid(_) => Type::Rid,
            Self::Object(_) => Type::Object,
            Self::Callable => Type::Callable,
            Self::Signal(..) => Type::Signal,
            Self::Dictionary(_) => Type::Dictionary,
            Self::Array(_) => Type::Array,
            Self::Bytes(_) => Type::PackedByteArray,
            Self::Math(kind, _) | Self::Packed(kind, _) => *kind,
        }
    }

    pub fn vector2(x: f64, y: f64) -> Self {
        Self::Math(Type::Vector2, vec![x, y])
    }

    pub fn node_path(path: &str) -> Self {
        Self::NodePath(path.to_owned())
    }

    pub fn strings<S: Into<String>>(items: impl IntoIterator<Item = S>) -> Self {
        let items = items.into_iter().map(|item| Self::String(item.into()));
        Self::Packed(Type::PackedStringArray, items.collect())
    }

    pub fn as_str(&self) -> Option<&str> {
        match self {
            Self::String(text) | Self::StringName(text) | Self::NodePath(text) => Some(text),
            _ => None,
        }
    }

    /// A dictionary's entry, as the type that the caller expects.
    pub fn field<T: TryFrom<Variant, Error = Error>>(&self, key: &str) -> Result<T> {
        self.entry(key)?.try_into()
    }

    /// A dictionary's entry, or null.
    pub fn entry(&self, key: &str) -> Result<Variant> {
        let Self::Dictionary(entries) = self else { return Err(self.unexpected("a Dictionary")) };
        let entry = entries.iter().find(|(name, _)| name.as_str() == Some(key));
        Ok(entry.map(|(_, value)| value.clone()).unwrap_or_default())
    }

    pub fn to<T: TryFrom<Variant, Error = Error>>(self) -> Result<T> {
        self.try_into()
    }

    pub fn into_items(self) -> Result<Vec<Variant>> {
        match self {
            Self::Array(items) | Self::Packed(_, items) => Ok(items),
            other => Err(other.unexpected("an Array")),
        }
    }

    /// The items of an array whose length is known.
    pub fn into_tuple<const N: usize>(self) -> Result<[Variant; N]> {
        self.into_items()?.try_into().map_err(|items: Vec<_>| {
            Error::Protocol(format!("{} values where {N} were expected", items.len()))
        })
    }

    fn unexpected(&self, wanted: &str) -> Error {
        Error::Protocol(format!("{} where {wanted} was expected", self.kind().name()))
    }
}

macro_rules! conversions {
    ($($rust:ty: $wanted:literal, $($pattern:pat => $value:expr),+;)*) => {$(
        impl TryFrom<Variant> for $rust {
            type Error = Error;
            fn try_from(variant: Variant) -> Result<Self> {
                match variant {
                    $($pattern => Ok($value),)+
                    other => Err(other.unexpected($wanted)),
                }
            }
        }
    )*};
}

conversions! {
    bool: "a bool", Variant::Bool(value) => value;
    i64: "an int", Variant::Int(value) => value;
    f64: "a float", Variant::Float(value) => value, Variant::Int(value) => value as f64;
    String: "a String",
        Variant::String(text) | Variant::StringName(text) | Variant::NodePath(text) => text;
    Object: "an Object", Variant::Object(object) => object;
    Option<Object>: "an Object or null",
        Variant::Object(object) => Some(object), Variant::Nil => None;
}

impl<T: TryFrom<Variant, Error = Error>> TryFrom<Variant> for Vec<T> {
    type Error = Error;
    fn try_from(variant: Variant) -> Result<Self> {
        variant.into_items()?.into_iter().map(T::try_from).collect()
    }
}

/// The numbers of a vector, matrix or colour.
impl<const N: usize> TryFrom<Variant> for [f64; N] {
    type Error = Error;
    fn try_from(variant: Variant) -> Result<Self> {
        match &variant {
            Variant::Math(_, numbers) => numbers.as_slice().try_into().ok(),
            _ => None,
        }
        .ok_or_else(|| variant.unexpected("a vector or matrix of another size"))
    }
}

macro_rules! constructors {
    ($($rust:ty => $variant:ident),*) => {$(
        impl From<$rust> for Variant {
            fn from(value: $rust) -> Self {
                Self::$variant(value.into())
            }
        }
    )*};
}

constructors! {
    bool => Bool, i32 => Int, u32 => Int, i64 => Int, f64 => Float, &str => String,
    &String => String, String => String, Object => Object, Vec<Variant> => Array
}

impl From<Option<Object>> for Variant {
    fn from(object: Option<Object>) -> Self {
        object.map_or(Self::Nil, Self::Object)
    }
}

/// The arguments of a remote call, each converted to a [`Variant`].
#[macro_export]
macro_rules! args {
    ($($value:expr),* $(,)?) => { vec![$($crate::Variant::from($value)),*] };
}
