//! The operators, and those of Terraform's functions that definitions of topics use.

use super::value::{Map, Value};
use crate::base::pattern;
use crate::base::yaml;

/// `range` and `setproduct` give at most this many elements.
const MAX_ELEMENTS: usize = 100_000;

/// Applies a binary operator.
pub fn operator(operator: &str, left: &Value, right: &Value) -> Value {
    if let Some(missing) = [left, right].into_iter().find(|value| value.is_missing()) {
        return missing.clone();
    }
    let exact = left.int().zip(right.int()).and_then(|(a, b)| match operator {
        "+" => a.checked_add(b),
        "-" => a.checked_sub(b),
        "*" => a.checked_mul(b),
        _ => None,
    });
    let result = || {
        let numbers = || left.float().zip(right.float());
        Some(match operator {
            "==" | "!=" => match equal(left, right) {
                Some(equal) => Value::Bool(equal == (operator == "==")),
                None => Value::unknown(""),
            },
            "&&" => Value::Bool(left.bool()? && right.bool()?),
            "||" => Value::Bool(left.bool()? || right.bool()?),
            "<" => numbers().map(|(a, b)| Value::Bool(a < b))?,
            "<=" => numbers().map(|(a, b)| Value::Bool(a <= b))?,
            ">" => numbers().map(|(a, b)| Value::Bool(a > b))?,
            ">=" => numbers().map(|(a, b)| Value::Bool(a >= b))?,
            "+" => numbers().map(|(a, b)| rounded(a + b))?,
            "-" => numbers().map(|(a, b)| rounded(a - b))?,
            "*" => numbers().map(|(a, b)| rounded(a * b))?,
            "/" => numbers().map(|(a, b)| rounded(a / b))?,
            _ => numbers().map(|(a, b)| rounded(a % b))?,
        })
    };
    exact.map(Value::Int).or_else(result).unwrap_or(Value::Error)
}

/// Terraform calculates with 512 bits, so `0.7 * 86400000` is a whole number there.
fn rounded(number: f64) -> Value {
    let is_whole = (number - number.round()).abs() <= number.abs() * 1e-15;
    Value::number(if is_whole { number.round() } else { number })
}

/// `None` for two collections, whose equality depends on types that are not tracked.
fn equal(left: &Value, right: &Value) -> Option<bool> {
    match (left, right) {
        (Value::List(_) | Value::Map(_), Value::List(_) | Value::Map(_)) => None,
        _ if left.is_missing() || right.is_missing() => None,
        (Value::Null, _) | (_, Value::Null) => {
            Some(matches!((left, right), (Value::Null, Value::Null)))
        }
        _ => Some(left.text() == right.text()),
    }
}

/// Calls a function. The result is unknown if the function is not implemented here.
pub fn call(name: &str, arguments: &[Value]) -> Value {
    let first = |wanted: fn(&Value) -> bool| arguments.iter().find(|it| wanted(it)).cloned();
    let result = match (name, arguments) {
        ("try", _) => first(|it| !matches!(it, Value::Error)).or(Some(Value::Error)),
        ("can", [value]) if !matches!(value, Value::Unknown(_)) => {
            Some(Value::Bool(!value.is_missing()))
        }
        ("coalesce", _) => {
            first(|it| !matches!(it, Value::Null) && it.text().as_deref() != Some(""))
        }
        ("lookup", [map @ Value::Map(_), key, default]) => match map.index(key) {
            Value::Error => Some(default.clone()),
            found => Some(found),
        },
        ("merge", _) => Some(merge(arguments)),
        _ => first(Value::is_missing).or_else(|| of_known(name, arguments)),
    };
    result.unwrap_or_else(|| Value::unknown(&format!("{name}()")))
}

impl Value {
    /// Terraform's `merge`: the entries of all the maps, where a later map wins.
    pub fn merged(maps: &[Self]) -> Self {
        call("merge", maps)
    }
}

fn merge(arguments: &[Value]) -> Value {
    let mut merged = Map::default();
    for argument in arguments {
        match argument {
            Value::Null => {}
            Value::Map(map) => {
                map.content
                    .more
                    .iter()
                    .for_each(|more| merged.add_unknown(&Value::Unknown(more.clone())));
                merged.entries.extend(map.content.entries.clone());
            }
            Value::Unknown(_) => merged.add_unknown(argument),
            _ => return Value::Error,
        }
    }
    Value::map(merged)
}

fn items(collection: &Value) -> Option<Vec<Value>> {
    Some(collection.elements()?.into_iter().map(|(_, value)| value).collect())
}

fn texts(collection: &Value) -> Option<Vec<String>> {
    items(collection)?.iter().map(|item| item.text().map(|text| text.to_string())).collect()
}

fn of_known(name: &str, arguments: &[Value]) -> Option<Value> {
    let numbers = || arguments.iter().map(Value::float).collect::<Option<Vec<f64>>>();
    let strings = |texts: Vec<String>| Value::list(texts.into_iter().map(Value::string).collect());
    Some(match (name, arguments) {
        ("tostring" | "tonumber" | "tobool", [Value::Null]) => Value::Null,
        ("tostring", [value]) => Value::Text(value.text()?),
        ("tonumber", [value]) => value.to_number().unwrap_or(Value::Error),
        ("tobool", [value]) => Value::Bool(value.bool()?),
        // An encoded manifest is read as the tree that it was made from.
        ("tomap" | "sensitive" | "nonsensitive" | "yamlencode" | "jsonencode", [value]) => {
            value.clone()
        }
        ("yamldecode" | "jsondecode", [text]) => decoded("", &text.text()?)?,
        ("toset", [list]) => match texts(list) {
            Some(texts) => {
                Value::map_of(texts.into_iter().map(|it| (it.clone(), Value::string(it))))
            }
            None => list.clone(),
        },
        ("tolist" | "values", [collection]) => Value::list(items(collection)?),
        ("keys", [map]) => Value::list(map.elements()?.into_iter().map(|(key, _)| key).collect()),
        ("length", [Value::Text(text)]) => Value::Int(text.chars().count() as i64),
        ("length", [collection]) => Value::Int(items(collection)?.len() as i64),
        ("lookup", [map, key]) => map.index(key),
        ("element", [list, at]) => {
            list.index(&Value::Int(at.int()?.checked_rem(items(list)?.len() as i64)?))
        }
        ("contains", [list, value]) => {
            Value::Bool(texts(list)?.contains(&value.text()?.to_string()))
        }
        ("concat", _) => {
            Value::list(arguments.iter().map(items).collect::<Option<Vec<_>>>()?.concat())
        }
        ("flatten", [list]) => Value::list(flattened(list)?),
        ("zipmap", [keys, values]) => Value::map_of(texts(keys)?.into_iter().zip(items(values)?)),
        ("setproduct", [a, b]) => {
            let (a, b) = (items(a)?, items(b)?);
            let pairs =
                a.iter().flat_map(|a| b.iter().map(|b| Value::list(vec![a.clone(), b.clone()])));
            (a.len() * b.len() <= MAX_ELEMENTS).then(|| Value::list(pairs.collect()))?
        }
        ("range", [end]) => range(0, end.int()?)?,
        ("range", [start, end]) => range(start.int()?, end.int()?)?,
        ("min", _) => Value::number(numbers()?.into_iter().reduce(f64::min)?),
        ("max", _) => Value::number(numbers()?.into_iter().reduce(f64::max)?),
        ("floor", [number]) => Value::number(number.float()?.floor()),
        ("ceil", [number]) => Value::number(number.float()?.ceil()),
        ("pow", [base, exponent]) => Value::number(base.float()?.powf(exponent.float()?)),
        ("lower", [text]) => Value::string(text.text()?.to_lowercase()),
        ("upper", [text]) => Value::string(text.text()?.to_uppercase()),
        ("trimspace" | "chomp", [text]) => Value::string(text.text()?.trim().to_owned()),
        ("join", [separator, list]) => Value::string(texts(list)?.join(&short(separator)?)),
        ("split", [separator, text]) => strings(
            text.text()?
                .split(&short(separator).filter(|it| !it.is_empty())?)
                .map(str::to_owned)
                .collect(),
        ),
        // Between slashes, the second argument is a regular expression.
        ("replace", [text, old, new]) if !old.text()?.starts_with('/') => {
            Value::string(text.text()?.replace(&*old.text()?, &short(new)?))
        }
        ("format", [layout, values @ ..]) => {
            let layout = layout.text()?;
            let parts: Vec<&str> = pattern!("%[sdv]").split(&layout).collect();
            if parts.len() != values.len() + 1 || parts.iter().any(|part| part.contains('%')) {
                return None;
            }
            let filled = values
                .iter()
                .zip(&parts[1..])
                .map(|(value, after)| Some(format!("{}{after}", value.text()?)));
            Value::string(parts[0].to_owned() + &filled.collect::<Option<String>>()?)
        }
        _ => return None,
    })
}

/// The value in a YAML or JSON text, with the lines of the file called `name`.
pub fn decoded(name: &str, text: &str) -> Option<Value> {
    Some(yaml::parse(name, text).ok()?.first().map_or(Value::Null, Value::from_node))
}

/// A separator or a replacement. It is repeated, so a long one could fill the memory.
fn short(value: &Value) -> Option<String> {
    value.text().filter(|text| text.len() <= 16).map(|text| text.to_string())
}

fn range(start: i64, end: i64) -> Option<Value> {
    let fits = (0..=MAX_ELEMENTS as i64).contains(&end.checked_sub(start)?);
    fits.then(|| Value::list((start..end).map(Value::Int).collect()))
}

/// `None` if an item is unknown, since that item could be a list of any length.
fn flattened(value: &Value) -> Option<Vec<Value>> {
    match value {
        Value::List(list) => {
            Some(list.content.iter().map(flattened).collect::<Option<Vec<_>>>()?.concat())
        }
        _ => (!value.is_missing()).then(|| vec![value.clone()]),
    }
}
