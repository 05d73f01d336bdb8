//! One command: a typed handler and what it declares about itself.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::declare::{Example, Paging, Subprocess};
use crate::gui::Gui;
use crate::shape::{Schema, Signature, decode};
use crate::{
    Call, Code, ConfigScope, Danger, Effect, Error, GuiOperation, HeadlessBehavior, Needs, Result,
    Rule, Text, codes,
};

type Handler = Box<dyn Fn(&Call, Value) -> Result<Value> + Send + Sync>;
pub(crate) type Renderer = Arc<dyn Fn(&Value) -> String + Send + Sync>;

/// A command, which is also an MCP tool.
///
/// The argument type's fields are the flags and the tool's properties, its doc comments are the
/// help, and its serde defaults are the defaults. Nothing is derived until the command is used.
#[must_use]
pub struct Command {
    pub(crate) name: Text,
    pub(crate) description: Text,
    pub(crate) path: Text,
    pub(crate) handler: Handler,
    pub(crate) input_schema: Schema,
    pub(crate) output_schema: Schema,
    /// Whether checked arguments also deserialize as the argument type.
    pub(crate) decodes: fn(&Value) -> Result<()>,
    pub(crate) signature: OnceLock<Result<Signature>>,
    pub(crate) declared: Declared,
}

#[derive(Default)]
pub(crate) struct Declared {
    pub danger: Option<Danger>,
    pub effect: Option<Effect>,
    pub runs_code: bool,
    pub uses_network: bool,
    pub idempotent: bool,
    pub previews: bool,
    pub needs_confirmation: bool,
    pub external: bool,
    pub listed: bool,
    pub cli_only: bool,
    pub hidden: bool,
    pub builtin: bool,
    pub extension: bool,
    pub ignored: &'static [&'static str],
    pub prints_document: bool,
    pub document_when: Option<&'static str>,
    pub streams_when: Option<&'static str>,
    pub group: Option<Text>,
    pub keywords: Vec<String>,
    pub positionals: Vec<Text>,
    pub long_texts: Vec<Text>,
    pub errors: Vec<Code>,
    pub examples: Vec<Example>,
    pub rules: Vec<Rule>,
    pub timeout: Option<Duration>,
    pub renderer: Option<Renderer>,
    pub gui: Gui,
    pub when_headless: Option<&'static str>,
    pub editor_alternatives: Option<&'static [&'static str]>,
    pub paging: Option<Paging>,
    pub steps: &'static [&'static str],
    pub subprocess: Option<Subprocess>,
    pub background: Option<(Text, Option<Duration>)>,
    pub config_scope: Option<ConfigScope>,
    pub schema_version: Option<(u32, u32)>,
    pub deprecated: Option<(Text, Text)>,
}

impl Command {
    /// A command whose handler takes `A` and returns the envelope's `data`.
    ///
    /// `name` is the MCP tool's name: lower-case letters, digits and underscores.
    pub fn new<A, O>(
        name: impl Into<Text>,
        description: impl Into<Text>,
        handler: impl Fn(&Call, A) -> Result<O> + Send + Sync + 'static,
    ) -> Self
    where
        A: DeserializeOwned + JsonSchema,
        O: Serialize + JsonSchema,
    {
        Self::forwarding::<A, O>(name, description, move |call, args| {
            serde_json::to_value(handler(call, decode(&args)?)?).map_err(not_json)
        })
    }

    /// A command with the schemas and checks of [`new`](Self::new) whose handler gets the checked
    /// JSON, to pass on to another process.
    pub fn forwarding<A, O>(
        name: impl Into<Text>,
        description: impl Into<Text>,
        handler: impl Fn(&Call, Value) -> Result<Value> + Send + Sync + 'static,
    ) -> Self
    where
        A: DeserializeOwned + JsonSchema,
        O: JsonSchema,
    {
        let schemas = [Schema::of::<A>(), Schema::of::<O>()];
        let decodes = |args: &Value| decode::<A>(args).map(drop);
        Self::untyped(name.into(), description.into(), schemas, decodes, Box::new(handler))
    }

    #[inline(never)]
    fn untyped(
        name: Text,
        description: Text,
        [input_schema, output_schema]: [Schema; 2],
        decodes: fn(&Value) -> Result<()>,
        handler: Handler,
    ) -> Self {
        Self {
            path: name.replacen('_', " ", 1).replace('_', "-").into(),
            name,
            description,
            handler,
            input_schema,
            output_schema,
            decodes,
            signature: OnceLock::new(),
            declared: Declared::default(),
        }
    }

    /// A command known only at run time, whose arguments are described by a JSON Schema.
    pub fn from_schema(
        name: impl Into<Text>,
        description: impl Into<Text>,
        schema: Value,
        handler: impl Fn(&Call, Value) -> Result<Value> + Send + Sync + 'static,
    ) -> Self {
        let schemas = [schema, json!({})].map(Schema::Given);
        Self::untyped(name.into(), description.into(), schemas, |_| Ok(()), Box::new(handler))
    }

    /// The MCP tool's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Sets the words that call it on the CLI. By default `note_add_tag` is `note add-tag`.
    pub fn path(mut self, path: impl Into<Text>) -> Self {
        self.path = path.into();
        self
    }

    /// Declares the worst it can do. Every command must.
    pub fn danger(mut self, danger: Danger) -> Self {
        self.declared.danger = Some(danger);
        self
    }

    /// Declares the usual `data.effect`. The handler's own `effect` field, or
    /// [`Call::set_effect`], replaces it.
    pub fn effect(mut self, effect: Effect) -> Self {
        self.declared.effect = Some(effect);
        self
    }

    /// Declares that it runs code of the caller's or the project's, so `--read-only` refuses it.
    pub fn runs_code(mut self) -> Self {
        self.declared.runs_code = true;
        self
    }

    /// Declares that it reaches other machines.
    pub fn uses_network(mut self) -> Self {
        self.declared.uses_network = true;
        self
    }

    /// Declares that a second identical call changes nothing more.
    pub fn idempotent(mut self) -> Self {
        self.declared.idempotent = true;
        self
    }

    /// Declares that the handler honours [`Call::dry_run`]. Other writers refuse a dry run.
    pub fn previews(mut self) -> Self {
        self.declared.previews = true;
        self
    }

    /// Requires `--confirm-destructive` on the CLI. The refusal carries the preview, if it has one.
    pub fn needs_confirmation(mut self) -> Self {
        self.declared.needs_confirmation = true;
        self
    }

    /// Declares that `data` holds outside text, which is then tagged as untrusted.
    pub fn external(mut self) -> Self {
        self.declared.external = true;
        self
    }

    /// Puts it in a group, for `mcp --tools` and `discover_tools`.
    pub fn group(mut self, group: impl Into<Text>) -> Self {
        self.declared.group = Some(group.into());
        self
    }

    /// Adds words by which `discover_tools` finds it.
    pub fn keywords(mut self, keywords: &[&str]) -> Self {
        self.declared.keywords.extend(keywords.iter().map(|word| word.to_string()));
        self
    }

    /// Puts it in the default MCP tool list. Unlisted tools can still be called by name.
    pub fn listed(mut self) -> Self {
        self.declared.listed = true;
        self
    }

    /// Keeps it out of MCP altogether.
    pub fn cli_only(mut self) -> Self {
        self.declared.cli_only = true;
        self
    }

    /// Keeps an internal command out of help, the manifest, the reference and MCP.
    pub fn hidden(mut self) -> Self {
        self.declared.hidden = true;
        self.cli_only()
    }

    /// Lets an argument be given by position as well as by flag. A list takes all the rest.
    pub fn positional(mut self, param: impl Into<Text>) -> Self {
        self.declared.positionals.push(param.into());
        self
    }

    /// Adds `--PARAM-file PATH`, which reads a text argument from a file, or from stdin for `-`.
    pub fn long_text(mut self, param: impl Into<Text>) -> Self {
        self.declared.long_texts.push(param.into());
        self
    }

    /// Declares the error codes that the handler raises.
    pub fn errors(mut self, codes: &[Code]) -> Self {
        self.declared.errors.extend(codes);
        self
    }

    /// Adds a complete command line. [`App::verify`](crate::App::verify) checks that it parses.
    pub fn example(mut self, description: impl Into<Text>, command: impl Into<Text>) -> Self {
        let example = Example { description: description.into(), command: command.into() };
        self.declared.examples.push(example);
        self
    }

    /// Accepts these arguments in a JSON request, with a warning, for callers that are used to
    /// another program. They are in no schema, and the handler does not see them.
    pub fn ignores(mut self, params: &'static [&'static str]) -> Self {
        self.declared.ignored = params;
        self
    }

    /// Adds a rule between arguments, checked along with their types.
    pub fn requires(mut self, rule: Rule) -> Self {
        self.declared.rules.push(rule);
        self
    }

    /// Sets the default deadline in place of 120 s; zero means none. Over MCP it is 50 s at most.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.declared.timeout = Some(timeout);
        self
    }

    /// Sets how `data` reads at a terminal, the data of a failure included.
    pub fn text(mut self, render: impl Fn(&Value) -> String + Send + Sync + 'static) -> Self {
        self.declared.renderer = Some(Arc::new(render));
        self
    }

    /// Declares that the output is a document: it is printed as text even when piped, and is
    /// never cut short.
    pub fn prints_document(mut self) -> Self {
        self.declared.prints_document = true;
        self
    }

    /// Like [`prints_document`](Self::prints_document), but only when `param` is given.
    pub fn prints_document_when(mut self, param: &'static str) -> Self {
        self.declared.document_when = Some(param);
        self
    }

    /// Declares that when the boolean `param` is true it runs until it is interrupted, and reports
    /// through [`Call::emit`]. It then has no deadline unless one is given, and MCP refuses it.
    pub fn streams_when(mut self, param: &'static str) -> Self {
        self.declared.streams_when = Some(param);
        self
    }

    /// Pages the list in `data.FIELD`. The handler returns all of it; the framework adds `limit`
    /// and `cursor`, cuts the page and fills `meta.pagination`. The spec's default limit is 20.
    pub fn paginated(mut self, field: &'static str, default_limit: usize) -> Self {
        self.declared.paging = Some(Paging { field, default_limit });
        self
    }

    /// Declares what it may ask of [`Call::launcher`]. It must also declare a
    /// [`headless_behavior`](Self::headless_behavior).
    pub fn gui_operations(mut self, operations: &[GuiOperation]) -> Self {
        self.declared.gui.operations.extend(operations);
        self
    }

    /// Declares what becomes of its GUI operations when nobody can see them.
    pub fn headless_behavior(mut self, behavior: HeadlessBehavior) -> Self {
        self.declared.gui.behavior = Some(behavior);
        self
    }

    /// Declares whether its GUI operations need a person, as by default, or only a display.
    pub fn gui_needs(mut self, needs: Needs) -> Self {
        self.declared.gui.needs = needs;
        self
    }

    /// Makes its GUI operations happen only when the boolean argument `param` is given as true.
    pub fn gui_when(mut self, param: &'static str) -> Self {
        self.declared.gui.only_when = Some(param);
        self
    }

    /// Makes its GUI operations happen only when the argument `param` is this one of its choices.
    pub fn gui_when_choice(mut self, param: &'static str, choice: &'static str) -> Self {
        self.declared.gui.only_choice = Some(choice);
        self.gui_when(param)
    }

    /// Sets what the refusal of [`HeadlessBehavior::Error`] suggests where there is no display.
    pub fn headless_advice(mut self, advice: &'static str) -> Self {
        self.declared.gui.advice = Some(advice);
        self
    }

    /// Declares that it calls [`Call::edit`] unless one of these arguments is given. With none of
    /// them and no terminal, it exits 4 before the handler runs.
    pub fn requires_editor(mut self, alternatives: &'static [&'static str]) -> Self {
        self.declared.editor_alternatives = Some(alternatives);
        self
    }

    /// Declares the steps that it runs through [`Call::step`], in order.
    pub fn steps(mut self, steps: &'static [&'static str]) -> Self {
        self.declared.steps = steps;
        self
    }

    /// Declares the program that it runs, the arguments it always passes, and which of its own
    /// arguments reach that program. See [`Call::subprocess`].
    pub fn subprocess(
        mut self,
        binary: &'static str,
        fixed_args: &'static [&'static str],
        from_params: &'static [&'static str],
    ) -> Self {
        self.declared.subprocess = Some(Subprocess { binary, fixed_args, from_params });
        self
    }

    /// Declares that it may leave a process running, the command that ends that process, and the
    /// longest it lives if there is a limit.
    pub fn spawns_background(mut self, cleanup: impl Into<Text>, life: Option<Duration>) -> Self {
        self.declared.background = Some((cleanup.into(), life));
        self
    }

    /// Declares that it writes configuration.
    pub fn writes_config(mut self, scope: ConfigScope) -> Self {
        self.declared.config_scope = Some(scope);
        self
    }

    /// Sets the version of its output's shape, which starts at 1.0.
    pub fn schema_version(mut self, major: u32, minor: u32) -> Self {
        self.declared.schema_version = Some((major, minor));
        self
    }

    /// Makes every call warn `DEPRECATED`, naming the version and what to use in its place.
    pub fn deprecated(mut self, since: impl Into<Text>, replacement: impl Into<Text>) -> Self {
        self.declared.deprecated = Some((since.into(), replacement.into()));
        self
    }

    /// Says how its reply differs with no display, for `reference --topic headless`.
    pub fn when_headless(mut self, difference: &'static str) -> Self {
        self.declared.when_headless = Some(difference);
        self
    }

    /// Whether it neither writes nor runs code.
    pub fn is_read_only(&self) -> bool {
        self.declared.danger == Some(Danger::Safe) && !self.declared.runs_code
    }

    pub(crate) fn is_document(&self, args: &Value) -> bool {
        let is_given = |param| args.get(param).is_some();
        self.declared.prints_document || self.declared.document_when.is_some_and(is_given)
    }

    /// The key in the manifest, such as `note.add-tag`.
    pub(crate) fn dotted_path(&self) -> String {
        self.path.replace(' ', ".")
    }

    pub(crate) fn output_version(&self) -> String {
        let (major, minor) = self.declared.schema_version.unwrap_or((1, 0));
        format!("{major}.{minor}")
    }
}

fn not_json(cause: serde_json::Error) -> Error {
    Error::new(codes::INTERNAL, format!("The result has no JSON form: {cause}."))
}

/// The first sentence of a description.
pub(crate) fn summary(description: &str) -> &str {
    let line = description.lines().next().unwrap_or_default();
    line.find(". ").map_or(line, |end| &line[..=end])
}
