//! Ansible tasks that manage topics, with their loops and variables.
//!
//! Simple Jinja expressions have the syntax of Terraform's, so that evaluator does the work. A
//! variable is unknown if no given file defines it, or if the files disagree.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use super::definition::{Definition, NAME};
use super::intake::{Intake, Owner, is_placeholder};
use super::sources::Source;
use super::terraform::{Value, evaluate_expression};
use crate::base::error::Result;
use crate::base::pattern;
use crate::base::yaml::{Content, Node};
use crate::settings::Tool;

/// Variables that refer to each other more deeply than this are taken for a loop.
const MAX_DEPTH: usize = 16;
/// How many bytes of values one run may produce. Whatever follows is unknown.
const MAX_WORK: usize = 64 << 20;

/// The topics that the tasks of all files create.
#[derive(Default)]
pub struct Tasks {
    /// The arguments for each topic, by task. A variable that a task has used has an empty list, so
    /// that it is not read a second time.
    topics: HashMap<usize, Vec<Node>>,
    /// The positions of the sources whose variables were used.
    pub suppliers: HashSet<usize>,
}

/// The address of a map's or list's content, which identifies it.
fn identity(node: &Node) -> Option<usize> {
    match &node.content {
        Content::Map(pairs) => Some(Rc::as_ptr(pairs) as usize),
        Content::List(items) => Some(Rc::as_ptr(items) as usize),
        _ => None,
    }
}

impl Tasks {
    pub fn expand(sources: &[Source]) -> Self {
        let mut scope = Scope::default();
        let roots = || {
            sources.iter().enumerate().flat_map(|(place, source)| {
                source.documents().iter().map(move |root| (place, root))
            })
        };
        if roots().any(|(_, root)| !root.items().is_empty()) {
            for (place, (name, value)) in
                roots().flat_map(|(place, root)| root.entries().map(move |entry| (place, entry)))
            {
                scope.of_files.entry(name).or_default().push((place, value));
            }
        }
        roots().for_each(|(_, root)| scope.list_of_tasks(root));
        scope.tasks
    }

    /// The topics that a node creates, if it is such a task or one of its variables.
    pub fn topics_of(&self, node: &Node) -> Option<&[Node]> {
        self.topics.get(&identity(node)?).map(Vec::as_slice)
    }
}

/// Adds one topic, given the arguments of its task.
pub fn add(intake: &mut Intake<'_>, arguments: &Node) -> Result<()> {
    let state = arguments.field(&["state"]).unwrap_or("present");
    if let Some(unknown) = arguments.text().or(Some(state).filter(|it| is_placeholder(it))) {
        intake.loose(Owner::Unlisted(unknown.to_owned()), Vec::new(), intake.origin_of(arguments));
    } else if state == "absent" || arguments.field(&["resource"]).is_some_and(|it| it != "topic") {
        intake.recognised = true;
    } else {
        Definition::new(Tool::Ansible, arguments.field(NAME).unwrap_or(""), arguments)
            .add(intake)?;
    }
    Ok(())
}

#[derive(Default)]
struct Scope<'a> {
    tasks: Tasks,
    /// The top-level keys of every file, with the file's position.
    of_files: HashMap<&'a str, Vec<(usize, &'a Node)>>,
    /// The `vars` of the enclosing play, blocks and task, innermost last.
    vars: Vec<&'a Node>,
    item: Option<(&'a str, Value)>,
    depth: usize,
    work: usize,
}

impl<'a> Scope<'a> {
    fn list_of_tasks(&mut self, list: &'a Node) {
        for task in list.items() {
            let outer = self.vars.len();
            self.vars.extend(task.get("vars"));
            for (key, child) in task.entries() {
                if ["tasks", "pre_tasks", "post_tasks", "block", "always"].contains(&key) {
                    self.list_of_tasks(child);
                } else if pattern!(r"^(\w+\.\w+\.)?kafka_(topics?|lib)$").is_match(key)
                    && child.items().is_empty()
                {
                    let topics = self.task(task, child);
                    self.tasks.topics.extend(identity(task).map(|id| (id, topics)));
                }
            }
            self.vars.truncate(outer);
        }
    }

    /// The arguments for each topic. A placeholder stands for topics that cannot be listed.
    fn task(&mut self, task: &'a Node, arguments: &Node) -> Vec<Node> {
        let name = task.at(&["loop_control", "loop_var"]).and_then(Node::text).unwrap_or("item");
        let looped = task.entries().find(|(key, _)| *key == "loop" || key.starts_with("with_"));
        let items = match looped.map(|(key, source)| (key, self.render(source))) {
            None => vec![None],
            Some(("loop" | "with_items" | "with_list", Value::List(list))) => {
                list.content.iter().cloned().map(Some).collect()
            }
            Some(("with_dict", map @ Value::Map(_))) => {
                dict_to_items(&map).into_iter().map(Some).collect()
            }
            Some((_, other)) => {
                return vec![Value::Unknown(other.placeholder()).to_node(&task.origin)];
            }
        };
        let mut topics = Vec::new();
        for item in items {
            self.item = item.map(|item| (name, item));
            let rendered = self.render(arguments).to_node(&arguments.origin);
            match rendered.get("topics") {
                Some(list) if list.text().is_none() => topics.extend(list.items().iter().cloned()),
                other => topics.push(other.unwrap_or(&rendered).clone()),
            }
        }
        self.item = None;
        topics
    }

    /// A node with every `{{ }}` in it evaluated.
    fn render(&mut self, node: &Node) -> Value {
        if self.work > MAX_WORK {
            return Value::unknown("");
        }
        self.work += 64;
        match &node.content {
            Content::Scalar(text) if text.contains("{{") => self.template(text),
            Content::List(items) => {
                Value::list(items.iter().map(|item| self.render(item)).collect())
            }
            // Without quotes, `{{ name }}` parses as a map whose key is a map.
            Content::Map(pairs) if pairs.iter().any(|(key, _)| key.text().is_none()) => {
                Value::unknown("")
            }
            Content::Map(_) => {
                Value::map_at(node.entries().map(|(key, child)| (key, self.render(child), child)))
            }
            _ => Value::from_node(node),
        }
    }

    fn template(&mut self, text: &str) -> Value {
        let expression = pattern!(r"(?s)\{\{(.*?)\}\}");
        if let Some(only) = expression.captures(text).filter(|found| &found[0] == text.trim()) {
            return self.expression(&only[1]);
        }
        let filled = expression.replace_all(text, |found: &regex::Captures<'_>| {
            let value = self.expression(&found[1]);
            value.text().unwrap_or_else(|| value.placeholder()).to_string()
        });
        Value::string(filled.into_owned())
    }

    /// Evaluates `expression | filter | filter(argument)`.
    fn expression(&mut self, text: &str) -> Value {
        let mut parts = text.split('|').map(str::trim);
        let mut value = self.without_filters(parts.next().unwrap_or(""));
        for filter in parts {
            let (name, argument) = filter.split_once('(').map_or((filter, ""), |(name, rest)| {
                (name.trim(), rest.strip_suffix(')').unwrap_or("?"))
            });
            value = match (name, value) {
                (_, unknown @ Value::Unknown(_)) => unknown,
                ("default" | "d", Value::Error) => self.without_filters(argument),
                ("default" | "d" | "int" | "string" | "list", value) if !argument.contains(',') => {
                    value
                }
                ("dict2items", map @ Value::Map(_)) if argument.is_empty() => {
                    Value::list(dict_to_items(&map))
                }
                ("combine", map) => Value::merged(&[map, self.without_filters(argument)]),
                _ => Value::unknown(""),
            };
        }
        value
    }

    fn without_filters(&mut self, text: &str) -> Value {
        // Jinja's `//` would start a comment, and `/` gives a float.
        if self.depth >= MAX_DEPTH || self.work > MAX_WORK || text.contains(['/', '#']) {
            return Value::unknown("");
        }
        let text = text.replace('\'', "\"");
        let names = pattern!(r#""[^"]*"|\.\w+|([A-Za-z_]\w*)"#)
            .captures_iter(&text)
            .filter_map(|found| found.get(1));
        self.depth += 1;
        let names: Vec<_> =
            names.map(|name| (name.as_str().to_owned(), self.variable(name.as_str()))).collect();
        self.depth -= 1;
        let value = evaluate_expression(&text, names);
        self.work += 1024 + value.bytes();
        value
    }

    fn variable(&mut self, name: &str) -> Value {
        if let Some((_, item)) = self.item.as_ref().filter(|(own, _)| *own == name) {
            return item.clone();
        }
        let found = match self.vars.iter().rev().find_map(|vars| vars.get(name)) {
            Some(node) => vec![node],
            None if name == "omit" => return Value::Null,
            None => {
                let defined = self.of_files.get(name).map_or(&[][..], Vec::as_slice);
                self.tasks.suppliers.extend(defined.iter().map(|(place, _)| place));
                defined.iter().map(|(_, node)| *node).collect()
            }
        };
        for id in found.iter().filter_map(|node| identity(node)) {
            self.tasks.topics.entry(id).or_default();
        }
        match found[..] {
            [only] => self.render(only),
            [first, ..]
                if first.text().is_some() && found.iter().all(|it| it.text() == first.text()) =>
            {
                self.render(first)
            }
            _ => Value::unknown(name),
        }
    }
}

fn dict_to_items(map: &Value) -> Vec<Value> {
    let entries = map.elements().unwrap_or_default().into_iter();
    entries.map(|(key, value)| Value::map_of([("key", key), ("value", value)])).collect()
}
