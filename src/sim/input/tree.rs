//! Edits to a scenario's tree.
//!
//! Flags add nodes to the tree of a JSON or YAML file, so that one reader checks all three forms.

use std::rc::Rc;

use crate::base::yaml::{Content, Node, Origin};

impl Node {
    /// What a field of this map holds.
    fn content_of(&self, field: &str) -> Option<&Content> {
        let Content::Map(fields) = &self.content else { return None };
        fields.iter().find(|(key, _)| key.names(field)).map(|(_, value)| &value.content)
    }

    /// Whether this map has `field`.
    pub fn has(&self, field: &str) -> bool {
        self.content_of(field).is_some()
    }

    /// The single value of a field of this map.
    pub fn text_of(&self, field: &str) -> Option<&str> {
        match self.content_of(field)? {
            Content::Scalar(text) => Some(text),
            _ => None,
        }
    }

    /// Whether the map in `outer` has `field`.
    pub fn has_within(&self, outer: &str, field: &str) -> bool {
        matches!(self.content_of(outer), Some(Content::Map(all)) if all.iter().any(|(key, _)| key.names(field)))
    }

    /// Whether this is the key of `field`. The `_ms` suffix of a field's name is optional.
    pub fn names(&self, field: &str) -> bool {
        self.text().is_some_and(|key| key == field || Some(key) == field.strip_suffix("_ms"))
    }

    /// Sets a field of this map. A node that is not a map is left unchanged, for the reader to
    /// reject.
    pub fn set(&mut self, field: &str, value: Node) {
        let origin = value.origin.clone();
        if let Some(place) = self.entry(field, &origin) {
            *place = value;
        }
    }

    /// Gives a value to a field of the map in `outer`.
    pub fn set_within(&mut self, outer: &str, field: &str, value: Node) {
        if let Some(inner) = self.entry(outer, &value.origin) {
            inner.set(field, value);
        }
    }

    /// Gives a value to a field of the first map in the list `outer`, which is added if need be.
    pub fn set_in_first(&mut self, outer: &str, field: &str, value: Node) {
        if !matches!(self.content_of(outer), Some(Content::List(items)) if !items.is_empty()) {
            self.push(
                outer,
                Self { content: Content::Map(Rc::default()), origin: value.origin.clone() },
            );
        }
        if let Some(Node { content: Content::List(items), .. }) = self.entry(outer, &value.origin) {
            Rc::make_mut(items)[0].set(field, value);
        }
    }

    /// Takes a field out of this map.
    pub fn remove(&mut self, field: &str) {
        if let Content::Map(fields) = &mut self.content {
            Rc::make_mut(fields).retain(|(key, _)| !key.names(field));
        }
    }

    /// Adds an item to the list in a field of this map.
    pub fn push(&mut self, field: &str, item: Node) {
        let Some(list) = self.entry(field, &item.origin) else { return };
        match &mut list.content {
            Content::Null => list.content = Content::List(Rc::new(vec![item])),
            Content::List(items) => Rc::make_mut(items).push(item),
            _ => {}
        }
    }

    /// A field of this map, which is added as null if it is missing.
    fn entry(&mut self, field: &str, origin: &Origin) -> Option<&mut Node> {
        if matches!(self.content, Content::Null) {
            self.content = Content::Map(Rc::default());
        }
        let Content::Map(fields) = &mut self.content else { return None };
        let fields = Rc::make_mut(fields);
        let index = fields.iter().position(|(key, _)| key.names(field)).unwrap_or_else(|| {
            let node = |content| Node { content, origin: origin.clone() };
            fields.push((node(Content::Scalar(field.into())), node(Content::Null)));
            fields.len() - 1
        });
        Some(&mut fields[index].1)
    }
}
