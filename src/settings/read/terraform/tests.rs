//! Expressions, with the values that Terraform's language defines for them.

use std::collections::HashMap;

use super::evaluate::{Evaluator, Work};
use super::parse;

const MODULE: &str = r#"
variable "days" { default = 3 }
variable "required" {}
variable "topics" {
  type = map(object({ partitions = optional(number, 6), policy = optional(string) }))
  default = { a = {}, b = { partitions = 2, policy = "compact" } }
}
locals {
  day_ms = 24 * local.hour_ms // defined below
  hour_ms = 60 * 60 * 1000
  loop = local.loop + 1
}
"#;

fn evaluated(expression: &str) -> String {
    let parsed = parse("main.tf", &format!("{MODULE}\nresult = {expression}\n"));
    assert_eq!(parsed.broken_lines, [0; 0], "{expression}");
    let mut work = Work::default();
    let mut evaluator = Evaluator::new(&[&parsed.body], None, HashMap::new(), &mut work);
    let value = evaluator.evaluate(parsed.body.get("result").unwrap());
    value.text().unwrap_or_else(|| value.placeholder()).to_string()
}

#[test]
fn expressions_are_evaluated() {
    for (expression, value) in [
        ("86400000 / 8 / 5", "2160000"),
        ("(1 + 2) * 1024 - 1", "3071"),
        ("10 - 2 - 3 + 2 * -3", "-1"),
        ("0.7 * local.day_ms", "60480000"),
        ("9223372036854775807", "9223372036854775807"),
        ("tostring(var.days * local.day_ms)", "259200000"),
        (r#""${60 * "1000"}""#, "60000"),
        (r#""d-${var.days > 2 && !false ? "long" : "short"}.$${x}""#, "d-long.${x}"),
        ("5 * pow(1024, 3)", "5368709120"),
        (r#"var.topics["a"].partitions + var.topics.b.partitions"#, "8"),
        (r#"coalesce(var.topics.a.policy, "delete")"#, "delete"),
        (r#"try(var.topics.c.policy, lookup({ x = 1 }, "y", 7))"#, "7"),
        (
            "join(\",\", [\n  for k, v in var.topics : upper(k) # why\n  if v.partitions > 2\n])",
            "A",
        ),
        (r#"{ for n in toset(["x", "y"]) : format("%s.dlq", n) => n }["y.dlq"]"#, "y"),
        ("merge([{ a = 1 }, { a = 2, b = 3 }]...).a", "2"),
        ("length(flatten([for n in range(3) : [n, n]]))", "6"),
        ("merge(var.required, { a = 1 }).a", "1"),
        ("<<-END\n  a=${var.days}\n  END", "  a=3\n"),
    ] {
        assert_eq!(evaluated(expression), value, "{expression}");
    }
}

#[test]
fn what_depends_on_a_missing_value_is_unknown() {
    for (expression, shown) in [
        ("var.required * local.day_ms", "${var.required}"),
        ("try(var.required.days, 7)", "${var.required}"),
        (r#"lookup(var.required, "a", 7)"#, "${var.required}"),
        (r#"var.required == "prod" ? 1 : 2"#, "${var.required}"),
        ("merge({ a = 1 }, var.required).a", "${var.required}"),
        (r#""${terraform.workspace}.orders""#, "${terraform.workspace}.orders"),
        ("local.loop", "${local.loop}"),
        ("timestamp()", "${timestamp()}"),
        ("var.topics[*].partitions", "${}"),
        (r#""%{ if true }1%{ endif }""#, "${}"),
    ] {
        assert_eq!(evaluated(expression), shown, "{expression}");
    }
}
