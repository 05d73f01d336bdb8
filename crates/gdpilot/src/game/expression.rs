//! Users' expressions, which are cheap to test in every frame and log nothing when they fail.
//!
//! `self` is the current scene. `$Path`, `%Name`, autoloads, singletons, named classes and
//! constants such as `Vector2.ZERO` work as in a script.

use gdpilot_engine::{Call, Condition, Object, Type, Variant, args};
use serde_json::Value;

use super::{Play, shortened};
use crate::codes::{EXECUTE_FAILED, PARSE_ERROR};
use crate::error::{Error, Result};
use crate::snippet::tokens::{Kind, Token, split_at, tokens};

const OR: &[&str] = &["or", "||"];
const AND: &[&str] = &["and", "&&"];
const COMPARISONS: &[&str] = &["==", "!=", "<", ">", "<=", ">=", "in"];
/// The engine's parser recurses for each bracket, and takes a time that grows with the square.
const MAX_BYTES: usize = 4000;
const MAX_SHOWN_BYTES: usize = 200;
const BETWEEN_SCENES: &str = "there is no current scene, as in the frame in which it changes";

type Inputs = Vec<(String, Variant)>;

impl Play<'_> {
    pub fn evaluate(&mut self, text: &str) -> Result<Value> {
        let expression = self.expression(text)?;
        let value = self.value_of(&expression)?.map_err(|cause| {
            Error::new(EXECUTE_FAILED, format!("`{text}` has no value: {cause}."))
        })?;
        self.tree().show_value(&value)
    }

    /// The expression's value now, or why it has none.
    pub fn value_of(&mut self, parsed: &Condition) -> Result<Result<Variant, String>> {
        let (scene, Condition { expression, inputs }) = (self.current_scene()?, parsed);
        let [value, failed, cause] = self.game.engine.call_each([
            Call::new(*expression, "execute", args![inputs.clone(), scene, false]),
            Call::new(*expression, "has_execute_failed", args![]),
            Call::new(*expression, "get_error_text", args![]),
        ])?;
        let cause = cause.to::<String>()?.trim_end_matches(['.', ':']).to_owned();
        Ok(match failed.to()? {
            true if cause.starts_with("self can't be used") => Err(BETWEEN_SCENES.into()),
            true => Err(cause),
            false => Ok(value),
        })
    }

    /// `None` if the condition holds now. Else it names the part that does not, and what that sees.
    pub fn unmet(&mut self, text: &str) -> Result<Option<String>> {
        let mut reasons = Vec::new();
        for alternative in split_at(text, OR) {
            let mut parts = split_at(alternative, AND).into_iter();
            match parts.find_map(|part| self.unmet_part(part).transpose()).transpose()? {
                Some(reason) => reasons.push(reason),
                None => return Ok(None),
            }
        }
        Ok(Some(reasons.join("; ")))
    }

    fn unmet_part(&mut self, part: &str) -> Result<Option<String>> {
        // By itself first, so that an error quotes the user's text.
        self.expression(part)?;
        let negation = self.expression(&format!("not ({part})"))?;
        match self.value_of(&negation)? {
            Ok(Variant::Bool(false)) => Ok(None),
            Ok(_) => Ok(Some(format!("`{part}` is false{}", self.operands(part)))),
            Err(cause) => {
                let cause = self.missing_node(part)?.unwrap_or(cause);
                Ok(Some(format!("`{part}` has no value: {cause}")))
            }
        }
    }

    fn operands(&mut self, comparison: &str) -> String {
        let sides = split_at(comparison, COMPARISONS);
        let is_variable = |side: &&str| {
            let is_name = |t: &Token| t.kind == Kind::Word && !t.text.starts_with(char::is_numeric);
            let is_literal = matches!(*side, "true" | "false" | "null") || side.starts_with("not ");
            !is_literal && tokens(side).iter().any(|t| t.kind == Kind::Node || is_name(t))
        };
        let seen = sides.iter().copied().filter(is_variable).filter_map(|side| {
            let value = self.evaluate(side).ok().filter(|v| sides.len() > 1 || *v != false)?;
            Some(format!("{side} is {}", shortened(&value.to_string(), MAX_SHOWN_BYTES)))
        });
        match Vec::from_iter(seen).join(", and ") {
            seen if seen.is_empty() => seen,
            seen => format!(": {seen}"),
        }
    }

    fn missing_node(&mut self, text: &str) -> Result<Option<String>> {
        let mut nodes = tokens(text).into_iter().filter(|token| token.kind == Kind::Node);
        let missing = nodes.find(|node| self.evaluate(node.text).is_ok_and(|v| v.is_null()));
        Ok(missing.map(|node| format!("the current scene has no node {}", node.text)))
    }

    /// Holds if any part between `or`s does, even while another has no value, or once the
    /// `listener` has heard its signal.
    pub(super) fn either(
        &mut self,
        text: Option<&str>,
        listener: Option<Object>,
    ) -> Result<Condition> {
        let mut parts = Vec::new();
        for part in text.map(|text| split_at(text, OR)).unwrap_or_default() {
            parts.push(self.expression(part)?);
        }
        if listener.is_none() && parts.len() == 1 {
            return Ok(parts.remove(0));
        }
        let mut tests = Vec::from_iter(listener.map(|_| "listener.heard != null".to_owned()));
        let tree = self.game.engine.tree();
        let mut inputs = vec![("listener".into(), listener.into()), ("tree".into(), tree.into())];
        for (n, Condition { expression, inputs: own }) in parts.into_iter().enumerate() {
            // One that fails returns its error's text.
            let value = format!("part{n}.execute(inputs{n}, tree.current_scene, false)");
            tests.push(format!("(not ((not {value}) or part{n}.has_execute_failed()))"));
            inputs.extend([
                (format!("part{n}"), expression.into()),
                (format!("inputs{n}"), own.into()),
            ]);
        }
        self.parse(&tests.join(" or "), text.unwrap_or_default(), inputs)
    }

    pub fn expression(&mut self, text: &str) -> Result<Condition> {
        if text.len() > MAX_BYTES {
            let message = format!("An expression can have {MAX_BYTES} bytes at most.");
            return Err(Error::new(PARSE_ERROR, message).suggest("Use execute_code for more."));
        }
        let all: Vec<_> =
            tokens(text).into_iter().filter(|token| !token.text.starts_with('#')).collect();
        let (mut source, mut inputs, mut index) = (String::new(), Inputs::new(), 0);
        while let Some(token) = all.get(index) {
            let is_global = token.kind == Kind::Word && (index == 0 || all[index - 1].text != ".");
            if is_global && let Some(constant) = self.constant(&all[index..])? {
                source += &format!("__constant{index}");
                inputs.push((format!("__constant{index}"), constant));
                index += 2;
            } else {
                source += &spell(token);
            }
            index += 1;
        }
        inputs.extend(self.globals_among(&all)?);
        // Left to itself, the engine reads `a is B` as `a` and ignores the rest.
        self.parse(&format!("({source})"), text, inputs)
    }

    fn parse(&mut self, source: &str, given: &str, inputs: Inputs) -> Result<Condition> {
        let (names, inputs): (Vec<_>, Vec<_>) = inputs.into_iter().unzip();
        let engine = &mut self.game.engine;
        let expression = engine.create("Expression")?;
        let status = engine.call(expression, "parse", args![source, Variant::strings(names)])?;
        if status != 0.into() {
            return Err(Error::new(PARSE_ERROR, format!("{given:?} is not an expression.")).suggest(
                "Give one such as $Player.position.x > 100. It cannot assign, nor use is, as or if.",
            ));
        }
        Ok(Condition { expression, inputs })
    }

    /// The value of a constant such as `Vector2.ZERO`, if the tokens begin with one.
    fn constant(&mut self, tokens: &[Token]) -> Result<Option<Variant>> {
        let [owner, Token { text: ".", .. }, name, ..] = tokens else { return Ok(None) };
        let is_constant = name.kind == Kind::Word && !name.text.contains(char::is_lowercase);
        if !is_constant
            || Type::from_name(owner.text).is_none()
                && !self.game.engine.call("ClassDB", "class_exists", args![owner.text])?.to()?
        {
            return Ok(None);
        }
        let mut tree = self.tree();
        let snippet = tree.start_snippet(&format!("{}.{}", owner.text, name.text), tree.root)?;
        tree.snippet_result(&snippet).map(Some)
    }

    fn globals_among(&mut self, tokens: &[Token]) -> Result<Inputs> {
        let is_used = |name: &str| tokens.iter().any(|token| token.text == name);
        let (engine, root) = (&mut self.game.engine, self.game.root);
        let [singletons, classes] = engine.call_each([
            Call::new("Engine", "get_singleton_list", args![]),
            Call::new("ProjectSettings", "get_global_class_list", args![]),
        ])?;
        let mut lookups = Vec::new();
        for name in singletons.to::<Vec<String>>()? {
            lookups.push((Call::new("Engine", "get_singleton", args![&name]), name));
        }
        for class in classes.into_items()? {
            let path: String = class.field("path")?;
            lookups.push((Call::new("ResourceLoader", "load", args![path]), class.field("class")?));
        }
        for autoload in self.project.settings()?.autoloads() {
            let path = Variant::node_path(&autoload.name);
            lookups.push((Call::new(root, "get_node_or_null", args![path]), autoload.name));
        }
        let used = lookups.into_iter().filter(|(_, name)| is_used(name));
        let (lookups, names): (Vec<_>, Vec<_>) = used.unzip();
        Ok(names.into_iter().zip(engine.call_all(lookups)?).collect())
    }
}

pub(super) fn with_nodes_spelled_out(text: &str) -> String {
    tokens(text).iter().map(spell).collect()
}

fn spell(token: &Token) -> String {
    match token.kind {
        Kind::Node => format!("get_node_or_null({})", token.node_path()),
        _ => token.text.to_owned(),
    }
}
