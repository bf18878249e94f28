//! TIGER XML and Alpino XML. Only XML's own five entities are known, and no other file is opened.

use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};
use rustc_hash::FxHashMap;

use super::{Entry, ListedTree};

/// The sentences of a file. If the XML is malformed, the last item is that error.
pub fn sentences(text: &str) -> impl Iterator<Item = ListedTree> {
    let mut reader = Reader::from_str(text);
    reader.config_mut().expand_empty_elements = true;
    let (mut line, mut counted) = (1u32, 0);
    let mut line_at = move |offset: u64| {
        let end = (offset as usize).clamp(counted, text.len());
        let breaks = memchr::memchr_iter(b'\n', &text.as_bytes()[counted..end]).count();
        (line, counted) = (line.saturating_add(breaks as u32), end);
        line
    };
    let (mut depth, mut ended, mut draft) = (0usize, false, None::<Draft>);
    std::iter::from_fn(move || {
        while !ended {
            let start = reader.buffer_position();
            let fault = match reader.read_event() {
                Ok(Event::Start(element)) => {
                    depth += 1;
                    if let Some(draft) = &mut draft {
                        if let Err(message) = draft.open(&element) {
                            draft.fault.get_or_insert((line_at(start), message));
                        }
                    } else if matches!(element.local_name().into_inner(), "s" | "alpino_ds") {
                        draft = Some(Draft { line: line_at(start), depth, ..Draft::default() });
                    }
                    continue;
                }
                Ok(Event::End(element)) => {
                    depth = depth.saturating_sub(1);
                    if let Some(whole) = draft.take_if(|draft| draft.depth > depth) {
                        return Some(whole.finish());
                    }
                    if matches!(element.local_name().into_inner(), "node" | "nt") {
                        draft.as_mut().and_then(|draft| draft.open_phrases.pop());
                    }
                    continue;
                }
                Ok(Event::Eof) if depth == 0 => return None,
                Ok(Event::Eof) => "the XML is cut short".into(),
                Ok(_) => continue,
                Err(error) => format!("this is not well-formed XML: {error}"),
            };
            ended = true;
            return Some(ListedTree { line: line_at(start), entries: Err(fault) });
        }
        None
    })
}

/// A sentence whose elements are being read.
#[derive(Default)]
struct Draft {
    line: u32,
    /// The number of open elements, its own included.
    depth: usize,
    entries: Vec<Entry>,
    open_phrases: Vec<usize>,
    /// TIGER's entries by their ids.
    ids: FxHashMap<String, usize>,
    /// TIGER's edges: the parent, the child's id and the label.
    edges: Vec<(usize, String, String)>,
    fault: Option<(u32, String)>,
}

impl Draft {
    fn open(&mut self, element: &BytesStart<'_>) -> Result<(), String> {
        let kind = element.local_name().into_inner();
        let found = |name: &str| -> Result<Option<String>, String> {
            let attribute = element.try_get_attribute(name).map_err(|error| error.to_string())?;
            let value = attribute.map(|it| it.normalized_value(XmlVersion::Implicit1_0));
            let unknown = |_| format!("{name}= holds a bare & or an entity that is not XML's own");
            let value = value.transpose().map_err(unknown)?;
            Ok(value.filter(|value| !value.is_empty()).map(String::from))
        };
        let needed = |name: &str| found(name)?.ok_or(format!("this <{kind}> lacks {name}="));
        let at = self.entries.len();
        let parent = self.open_phrases.last().copied();
        if matches!(kind, "node" | "nt") {
            self.open_phrases.push(at);
        }
        let entry = match kind {
            "t" => Entry {
                label: needed("pos")?,
                word: Some((needed("word")?, at)),
                ..Entry::default()
            },
            "nt" => Entry { label: needed("cat")?, ..Entry::default() },
            "edge" => {
                let parent = parent.ok_or("this <edge> is in no <nt>")?;
                self.edges.push((parent, needed("idref")?, found("label")?.unwrap_or_default()));
                return Ok(());
            }
            "node" => {
                let function = found("rel")?.unwrap_or_default().to_uppercase();
                match found("word")? {
                    Some(word) => {
                        let position = needed("begin")?.parse().or(Err("begin= is no number"))?;
                        let label = found("pt")?.map_or_else(|| needed("pos"), Ok)?;
                        Entry { label, function, parent, word: Some((word, position)) }
                    }
                    // Some tags are spelt like phrases, such as `pp`, so phrases get capitals. A node
                    // that only points to another has no category and no words, and is left out.
                    None => {
                        let label = found("cat")?.unwrap_or_default().to_uppercase();
                        Entry { label, function, parent, word: None }
                    }
                }
            }
            _ => return Ok(()),
        };
        if kind != "node" && self.ids.insert(needed("id")?, at).is_some() {
            return Err("two nodes of this sentence have the same id".into());
        }
        self.entries.push(entry);
        Ok(())
    }

    fn finish(mut self) -> ListedTree {
        if let Some((line, message)) = self.fault {
            return ListedTree { line, entries: Err(message) };
        }
        let link = |(parent, id, function)| {
            let at = *self.ids.get(&id).ok_or(format!("this sentence has no node {id}"))?;
            let child = &mut self.entries[at];
            child.function = function;
            child.parent.replace(parent).map_or(Ok(()), |_| Err(format!("{id} has two parents")))
        };
        let linked = self.edges.into_iter().try_for_each(link);
        ListedTree { line: self.line, entries: linked.map(|()| self.entries) }
    }
}
