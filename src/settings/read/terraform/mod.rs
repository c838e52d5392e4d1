//! Terraform, whole or in fragments. Each instance of a resource is evaluated to a tree, which the
//! readers of YAML then read. A value that cannot be evaluated becomes a placeholder.

mod evaluate;
mod expression;
mod functions;
mod modules;
mod parse;
mod syntax;
#[cfg(test)]
mod tests;
mod value;

pub use self::value::Value;
use crate::base::pattern;
pub use modules::{File, Instance, evaluate};
pub use parse::{Parsed, parse};

/// Whether a file is HCL, by its name or by a block or attribute that only HCL writes.
pub fn looks_like(name: &str, text: &str) -> bool {
    let by_content = pattern!(
        r#"(?mx)^\ *( (resource|module)\ "[^"]*".*\{ | \w+\ *=\ *\{\ *($|") | (config|locals)\ \{
          | "[a-z]+(\.[a-z]+)+"\ *= | [a-z]+(\.[a-z]+)+\ +=\ +\d+\ *[*/]\ *\d )"#
    );
    // YAML can hold a script with such lines.
    is_terraform_file(name)
        || (!pattern!(r"\.(ya?ml|json)$").is_match(name) && by_content.is_match(text))
}

/// Whether a file has one of Terraform's extensions, and so must be complete and valid.
pub fn is_terraform_file(name: &str) -> bool {
    name.ends_with(".tf") || name.ends_with(".tfvars")
}

/// Evaluates one expression in which each of `names` has a value.
pub fn evaluate_expression(text: &str, names: Vec<(String, Value)>) -> Value {
    let parsed = parse("", &format!("result = {text}"));
    let Some(expression) = parsed.body.get("result").filter(|_| parsed.broken_lines.is_empty())
    else {
        return Value::unknown("");
    };
    let mut work = evaluate::Work::default();
    let mut evaluator = evaluate::Evaluator::new(&[], None, Default::default(), &mut work);
    evaluator.bindings = names;
    evaluator.evaluate(expression)
}
