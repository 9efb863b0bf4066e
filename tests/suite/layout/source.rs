//! The modules of a crate, and which file defines each name that they use. Code for tests is left out.

use std::collections::{BTreeMap, BTreeSet};

use syn::buffer::{Cursor, TokenBuffer};
use syn::ext::IdentExt;
use syn::visit::{self, Visit};
use syn::{Attribute, ImplItem, Item, UseTree, Visibility};

/// The segments of a path, or of a module's name below the crate's root.
type Path = Vec<String>;

/// For each file, the other files that it imports from.
pub type Imports = BTreeMap<String, BTreeSet<String>>;

#[derive(Default)]
pub struct Module {
    pub file: String,
    /// Its identifiers and string literals. Comments are not among them, so neither is `--help`.
    pub words: BTreeSet<String>,
    defined: BTreeSet<String>,
    aliases: BTreeMap<String, Path>,
    globs: Vec<Path>,
    /// The paths in its code and in its private `use` lines.
    used: BTreeSet<Path>,
    children: Vec<syn::ItemMod>,
}

pub struct Source(pub BTreeMap<Path, Module>);

impl Source {
    /// Reads the crate whose root is the file `root`. `read` gives a file's text, if it exists.
    pub fn load(root: &str, read: &dyn Fn(&str) -> Option<String>) -> Self {
        let parse = |file: &str| Some(syn::parse_file(&read(file)?).expect(file).items);
        let folder = root.rfind('/').map_or("", |slash| &root[..=slash]);
        let mut modules = BTreeMap::new();
        let mut pending = vec![(Path::new(), root.to_owned(), parse(root).expect(root))];
        while let Some((name, file, items)) = pending.pop() {
            let mut module = Module { file, ..Module::default() };
            for item in items.iter().filter(|item| !is_for_tests(header(item).0)) {
                module.defined.extend(header(item).1.map(ToString::to_string));
                module.visit_item(item);
            }
            for child in std::mem::take(&mut module.children) {
                let name = joined(&name, &[child.ident.to_string()]);
                let stem = format!("{folder}{}", name.join("/"));
                let (file, items) = match child.content {
                    Some((_, items)) => (module.file.clone(), items),
                    None => [format!("{stem}.rs"), format!("{stem}/mod.rs")]
                        .into_iter()
                        .find_map(|file| parse(&file).map(|items| (file, items)))
                        .expect(&stem),
                };
                pending.push((name, file, items));
            }
            modules.insert(name, module);
        }
        Self(modules)
    }

    /// Re-exports are followed to the file that defines the name, and are not imports themselves.
    pub fn imports(&self) -> Imports {
        let mut imports = Imports::new();
        for (name, module) in &self.0 {
            let found = module.used.iter().filter_map(|path| self.resolve(name, path, &mut vec![]));
            let files = found.filter(|(_, is_item)| *is_item).map(|(name, _)| &self.0[&name].file);
            let others = files.filter(|file| **file != module.file).cloned();
            imports.entry(module.file.clone()).or_default().extend(others);
        }
        imports
    }

    /// The module in which `path` ends when it is read in `from`, and whether it ends at an item
    /// there. `open` holds the look-ups under way, since globs may lead back to them.
    fn resolve(
        &self,
        from: &[String],
        path: &[String],
        open: &mut Vec<(Path, String)>,
    ) -> Option<(Path, bool)> {
        let Some((first, rest)) = path.split_first() else { return Some((from.into(), false)) };
        let (module, child) = (&self.0[from], joined(from, &path[..1]));
        // A function may have the name of a module.
        let is_item = module.defined.contains(first) || module.aliases.contains_key(first);
        match first.as_str() {
            "crate" => return self.resolve(&[], rest, open),
            "self" => return self.resolve(from, rest, open),
            "super" => return self.resolve(from.split_last()?.1, rest, open),
            _ if self.0.contains_key(&child) && !(is_item && rest.is_empty()) => {
                return self.resolve(&child, rest, open);
            }
            _ if module.defined.contains(first) => return Some((from.into(), true)),
            _ if open.contains(&(from.into(), first.clone())) => return None,
            _ => open.push((from.into(), first.clone())),
        }
        let found = match module.aliases.get(first) {
            Some(alias) => self.resolve(from, &joined(alias, rest), open),
            None => {
                module.globs.iter().find_map(|glob| self.resolve(from, &joined(glob, path), open))
            }
        };
        open.pop();
        found
    }
}

impl Module {
    fn import(&mut self, prefix: &[String], tree: &UseTree, is_private: bool) {
        let (ident, alias) = match tree {
            UseTree::Path(step) => {
                self.visit_ident(&step.ident);
                let prefix = joined(prefix, &[step.ident.to_string()]);
                return self.import(&prefix, &step.tree, is_private);
            }
            UseTree::Group(group) => {
                return group.items.iter().for_each(|tree| self.import(prefix, tree, is_private));
            }
            UseTree::Glob(_) => return self.globs.push(prefix.into()),
            UseTree::Name(name) => (&name.ident, None),
            UseTree::Rename(name) => (&name.ident, Some(name.rename.to_string())),
        };
        self.visit_ident(ident);
        let path =
            if ident == "self" { prefix.into() } else { joined(prefix, &[ident.to_string()]) };
        self.aliases.insert(alias.unwrap_or_else(|| path[path.len() - 1].clone()), path.clone());
        if is_private {
            self.used.insert(path);
        }
    }

    /// Finds the paths among the arguments of a macro or an attribute, which syn leaves unparsed.
    fn scan(&mut self, mut tokens: Cursor) {
        let (mut path, mut before) = (Path::new(), String::new());
        while let Some((token, next)) = tokens.token_tree() {
            let text = token.to_string();
            if let Some((inside, ..)) = tokens.any_group() {
                self.scan(inside);
            } else {
                self.words.insert(text.clone());
            }
            if text != ":" && before != "::" {
                self.used.insert(std::mem::take(&mut path));
            }
            if tokens.ident().is_some() && before != "." {
                path.push(text.clone());
            }
            before = if before == ":" && text == ":" { "::".into() } else { text };
            tokens = next;
        }
        self.used.insert(path);
    }
}

impl Visit<'_> for Module {
    fn visit_item_mod(&mut self, child: &syn::ItemMod) {
        self.children.push(child.clone());
    }

    fn visit_item_use(&mut self, line: &syn::ItemUse) {
        self.import(&[], &line.tree, matches!(line.vis, Visibility::Inherited));
    }

    fn visit_impl_item(&mut self, item: &ImplItem) {
        if !matches!(item, ImplItem::Fn(function) if is_for_tests(&function.attrs)) {
            visit::visit_impl_item(self, item);
        }
    }

    fn visit_attribute(&mut self, attribute: &Attribute) {
        if let Ok(list) = attribute.meta.require_list() {
            self.scan(TokenBuffer::new2(list.tokens.clone()).begin());
        }
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        self.visit_path(&call.path);
        self.scan(TokenBuffer::new2(call.tokens.clone()).begin());
    }

    fn visit_path(&mut self, path: &syn::Path) {
        self.used.insert(path.segments.iter().map(|segment| segment.ident.to_string()).collect());
        visit::visit_path(self, path);
    }

    fn visit_ident(&mut self, ident: &syn::Ident) {
        self.words.insert(ident.unraw().to_string());
    }

    fn visit_lit_str(&mut self, text: &syn::LitStr) {
        self.words.insert(text.token().to_string());
    }
}

/// An item's attributes, and the name that it defines.
fn header(item: &Item) -> (&[Attribute], Option<&syn::Ident>) {
    match item {
        Item::Const(item) => (&item.attrs, Some(&item.ident)),
        Item::Enum(item) => (&item.attrs, Some(&item.ident)),
        Item::Fn(item) => (&item.attrs, Some(&item.sig.ident)),
        Item::Macro(item) => (&item.attrs, item.ident.as_ref()),
        Item::Static(item) => (&item.attrs, Some(&item.ident)),
        Item::Struct(item) => (&item.attrs, Some(&item.ident)),
        Item::Trait(item) => (&item.attrs, Some(&item.ident)),
        Item::Type(item) => (&item.attrs, Some(&item.ident)),
        Item::Impl(item) => (&item.attrs, None),
        Item::Mod(item) => (&item.attrs, None),
        Item::Use(item) => (&item.attrs, None),
        _ => (&[], None),
    }
}

fn is_for_tests(attributes: &[Attribute]) -> bool {
    let mut lists = attributes.iter().filter_map(|attribute| attribute.meta.require_list().ok());
    lists.any(|list| list.path.is_ident("cfg") && list.tokens.to_string() == "test")
}

fn joined(start: &[String], rest: &[String]) -> Path {
    [start, rest].concat()
}
