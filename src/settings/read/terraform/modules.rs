//! Puts files together as Terraform does: a folder is a module, `.tfvars` files set its variables,
//! and `for_each`, `count` and local `module` blocks multiply its resources.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::evaluate::{Evaluator, Work};
use super::parse::{Parsed, parse};
use super::syntax::{Block, Body, Expr};
use super::value::Value;
use crate::base::error::{Error, Result};
use crate::base::input::TextInput;
use crate::base::units::MIB;
use crate::base::yaml::{Node, Origin};

const MAX_MODULE_DEPTH: usize = 8;
const MAX_FILE_BYTES: u64 = 16 * MIB;
/// The blocks of a whole configuration. A paste with none of the first two is a fragment.
const DEFINING_BLOCKS: [&str; 2] = ["resource", "module"];

/// One instance of a resource or of a remote module, or a whole fragment.
pub struct Instance {
    /// The resource type, such as `kafka_topic`. Empty for a module or a fragment.
    pub kind: String,
    /// As `terraform plan` prints it. `None` for a fragment.
    pub address: Option<String>,
    pub node: Node,
    /// What `for_each` or `count` depends on, if the instances could not be listed.
    pub stands_for_unknown: Option<Rc<str>>,
}

/// What the HCL sources of one run define.
#[derive(Default)]
pub struct Evaluated {
    /// The instances of each source, by its position.
    pub instances: HashMap<usize, Vec<Instance>>,
    /// The data files that the configuration has read, by canonical path.
    pub data_files: HashSet<PathBuf>,
}

/// An input that is HCL.
pub struct File<'a> {
    /// Its position among all inputs.
    pub place: usize,
    pub name: &'a str,
    pub path: Option<&'a Path>,
    pub in_folder: bool,
    pub parsed: &'a Parsed,
}

/// Evaluates the files together.
pub fn evaluate(sources: &[File<'_>]) -> Result<Evaluated> {
    let all = sources.iter().map(|source| (source.place, source, &source.parsed.body));
    let (tfvars, files): (Vec<_>, Vec<_>) =
        all.partition(|(_, source, _)| source.name.ends_with(".tfvars"));
    let (mut loader, mut work, mut result) =
        (Loader::default(), Work::default(), Evaluated::default());
    let defines = |body: &Body| body.blocks.iter().any(|it| DEFINING_BLOCKS.contains(&&*it.kind));
    let mut modules = BTreeMap::<_, Vec<_>>::new();
    let mut called = HashSet::new();
    for file @ (place, source, body) in &files {
        let folder = source.path.filter(|_| source.name.ends_with(".tf")).and_then(Path::parent);
        modules.entry(folder.ok_or(*place)).or_default().push(file);
        let sources = body.blocks_of("module").filter_map(|block| local_source(folder?, block));
        called.extend(sources.filter_map(|folder| canonical(&folder)));
    }
    for (folder, given) in modules {
        let folder = folder.ok();
        if folder.and_then(canonical).is_some_and(|folder| called.contains(&folder)) {
            continue;
        }
        let beside = folder.map(|folder| loader.files(folder)).unwrap_or_default();
        let mut inputs = HashMap::new();
        for (_, file) in beside.iter().filter(|(name, _)| is_loaded_by_default(name)) {
            inputs.extend(assignments(&file.body, &mut work));
        }
        add_tfvars(&mut inputs, tfvars.iter().map(|(_, source, body)| (*source, *body)), &mut work);
        let context =
            beside.iter().filter(|(name, _)| name.ends_with(".tf")).map(|(_, file)| &file.body);
        let bodies: Vec<&Body> = context.chain(given.iter().map(|(.., body)| *body)).collect();
        let mut evaluator = Evaluator::new(&bodies, folder, inputs, &mut work);
        for (place, source, body) in given {
            let mut walk = Walk { loader: &mut loader, instances: Vec::new(), depth: 0 };
            walk.file(&mut evaluator, body, folder, "", None);
            if !source.in_folder && !files.iter().any(|(.., body)| defines(body)) {
                walk.instances.push(fragment(&mut evaluator, body));
            }
            result.instances.insert(*place, walk.instances);
        }
    }
    for (place, _, body) in
        tfvars.iter().filter(|(_, source, _)| files.is_empty() && !source.in_folder)
    {
        let mut evaluator = Evaluator::new(&[], None, HashMap::new(), &mut work);
        result.instances.insert(*place, vec![fragment(&mut evaluator, body)]);
    }
    if work.is_exhausted() {
        return Err(Error::new("the Terraform configuration is too large to evaluate")
            .with_help("Give --config only the module that defines the topics."));
    }
    result.data_files.extend(work.files);
    Ok(result)
}

fn fragment(evaluator: &mut Evaluator<'_>, body: &Body) -> Instance {
    let origins =
        body.attributes.iter().map(|it| &it.origin).chain(body.blocks.iter().map(|it| &it.origin));
    let origin = origins.min_by_key(|origin| origin.line()).unwrap_or(&Origin::Argument(""));
    let node = evaluator.body(body).to_node(origin);
    Instance { kind: String::new(), address: None, node, stands_for_unknown: None }
}

fn is_loaded_by_default(name: &str) -> bool {
    name == "terraform.tfvars" || name.ends_with(".auto.tfvars")
}

fn assignments(body: &Body, work: &mut Work) -> Vec<(String, Value)> {
    let mut evaluator = Evaluator::new(&[], None, HashMap::new(), work);
    body.attributes.iter().map(|it| (it.name.clone(), evaluator.evaluate(&it.value))).collect()
}

/// A `.tfvars` file that the user names acts like `-var-file`. If none is named, a variable that
/// some optional file in the folder sets is unknown, since that file may or may not be in use.
fn add_tfvars<'a>(
    inputs: &mut HashMap<String, Value>,
    files: impl Iterator<Item = (&'a File<'a>, &'a Body)>,
    work: &mut Work,
) {
    let (found, named): (Vec<_>, Vec<_>) = files.partition(|(source, _)| source.in_folder);
    let file_name =
        |source: &'a File<'a>| source.name.rsplit(['/', '\\']).next().unwrap_or_default();
    let optional = found
        .iter()
        .filter(|(source, _)| named.is_empty() && !is_loaded_by_default(file_name(source)));
    for attribute in optional.flat_map(|(_, body)| &body.attributes) {
        inputs.insert(attribute.name.clone(), Value::unknown(&format!("var.{}", attribute.name)));
    }
    named.iter().for_each(|(_, body)| inputs.extend(assignments(body, work)));
}

/// The folder of a module block whose source is a relative path.
fn local_source(folder: &Path, block: &Block) -> Option<PathBuf> {
    let source = block.body.get("source").and_then(Expr::as_text)?;
    (source.starts_with("./") || source.starts_with("../"))
        .then(|| folder.join(source).components().collect())
}

fn canonical(folder: &Path) -> Option<PathBuf> {
    Path::new(".").join(folder).canonicalize().ok()
}

/// Reads each module's folder once.
#[derive(Default)]
struct Loader(HashMap<PathBuf, Rc<Vec<(String, Parsed)>>>);

impl Loader {
    /// The Terraform files in a folder, by name, in Terraform's order. What a file that cannot be
    /// read would have defined stays unknown.
    fn files(&mut self, folder: &Path) -> Rc<Vec<(String, Parsed)>> {
        let read = || {
            let entries = fs::read_dir(Path::new(".").join(folder)).into_iter().flatten().flatten();
            let mut names: Vec<String> =
                entries.filter_map(|entry| entry.file_name().into_string().ok()).collect();
            names.retain(|name| {
                (name.ends_with(".tf") || is_loaded_by_default(name)) && folder.join(name).is_file()
            });
            names.sort_by_key(|name| (name != "terraform.tfvars", name.clone()));
            let parsed = |name: String| {
                let input = TextInput::read(&folder.join(&name), MAX_FILE_BYTES, "").ok()?;
                Some((name, parse(&input.name, &input.text)))
            };
            Rc::new(names.into_iter().filter_map(parsed).collect())
        };
        self.0.entry(folder.to_owned()).or_insert_with(read).clone()
    }
}

/// Collects the instances of a file, and of the modules that it calls.
struct Walk<'a> {
    loader: &'a mut Loader,
    instances: Vec<Instance>,
    depth: usize,
}

impl Walk<'_> {
    /// `prefix` is the address of the enclosing module. `unknown` is set if the instances of that
    /// module could not be listed.
    fn file(
        &mut self,
        evaluator: &mut Evaluator<'_>,
        body: &Body,
        folder: Option<&Path>,
        prefix: &str,
        unknown: Option<&Rc<str>>,
    ) {
        for block in body.blocks.iter().filter(|block| DEFINING_BLOCKS.contains(&&*block.kind)) {
            let is_module = block.kind == "module";
            let (name, repeats) = repetitions(evaluator, &block.body);
            for Repetition { suffix, binding, stands_for_unknown } in repeats {
                let value = evaluator.with(name, binding, |scope| scope.body(&block.body));
                evaluator.work.charge(&value);
                if evaluator.work.is_exhausted() {
                    return;
                }
                let module = if is_module { "module." } else { "" };
                let address = format!("{prefix}{module}{}{suffix}", block.labels.join("."));
                let stands_for_unknown = stands_for_unknown.or_else(|| unknown.cloned());
                let source = folder
                    .filter(|_| is_module && self.depth < MAX_MODULE_DEPTH)
                    .and_then(|folder| local_source(folder, block));
                if source.is_some_and(|source| {
                    self.module(
                        evaluator.work,
                        &source,
                        &value,
                        &address,
                        stands_for_unknown.as_ref(),
                    )
                }) {
                    continue;
                }
                let kind = block.labels.first().filter(|_| !is_module).cloned().unwrap_or_default();
                let node = value.to_node(&block.origin);
                self.instances.push(Instance {
                    kind,
                    address: Some(address),
                    node,
                    stands_for_unknown,
                });
            }
        }
    }

    /// Evaluates a local module with the given arguments. Returns false if it has no files.
    fn module(
        &mut self,
        work: &mut Work,
        folder: &Path,
        arguments: &Value,
        address: &str,
        unknown: Option<&Rc<str>>,
    ) -> bool {
        let files = self.loader.files(folder);
        let bodies: Vec<&Body> = files
            .iter()
            .filter(|(name, _)| name.ends_with(".tf"))
            .map(|(_, file)| &file.body)
            .collect();
        let arguments = arguments.elements().unwrap_or_default().into_iter();
        let inputs =
            arguments.filter_map(|(name, value)| Some((name.text()?.to_string(), value))).collect();
        let mut evaluator = Evaluator::new(&bodies, Some(folder), inputs, work);
        self.depth += 1;
        for body in &bodies {
            self.file(&mut evaluator, body, Some(folder), &format!("{address}."), unknown);
        }
        self.depth -= 1;
        !bodies.is_empty()
    }
}

/// One instance of a block.
struct Repetition {
    /// What follows the block's address: `["orders"]` or `[0]`.
    suffix: String,
    /// The value of `each` or `count`.
    binding: Value,
    stands_for_unknown: Option<Rc<str>>,
}

/// The name that a block's instances bind, and those instances.
fn repetitions(evaluator: &mut Evaluator<'_>, body: &Body) -> (&'static str, Vec<Repetition>) {
    const MAX_COUNT: i64 = 100_000;
    let known = |suffix, binding| Repetition { suffix, binding, stands_for_unknown: None };
    let unknown = |source: &Value| Repetition {
        suffix: String::new(),
        binding: Value::Unknown(source.placeholder()),
        stands_for_unknown: Some(source.placeholder()),
    };
    let each = |key: Value, value| {
        let suffix = format!("[{:?}]", key.text().unwrap_or_else(|| key.placeholder()));
        known(suffix, Value::map_of([("key", key), ("value", value)]))
    };
    if let Some(source) = body.get("for_each").map(|source| evaluator.evaluate(source)) {
        let instances = match &source {
            // A variable of type set(string) is given as a list.
            Value::List(list) => {
                list.content.iter().map(|item| each(item.clone(), item.clone())).collect()
            }
            Value::Map(map) => {
                let entries = map.content.entries.iter();
                let listed =
                    entries.map(|(key, (value, _))| each(Value::Text(key.clone()), value.clone()));
                listed
                    .chain(map.content.more.clone().map(|more| unknown(&Value::Unknown(more))))
                    .collect()
            }
            _ => vec![unknown(&source)],
        };
        return ("each", instances);
    }
    let Some(count) = body.get("count").map(|count| evaluator.evaluate(count)) else {
        return ("", vec![known(String::new(), Value::Null)]);
    };
    let instance =
        |index| known(format!("[{index}]"), Value::map_of([("index", Value::Int(index))]));
    match count.int() {
        Some(count @ 0..=MAX_COUNT) => ("count", (0..count).map(instance).collect()),
        _ => ("count", vec![unknown(&count)]),
    }
}
