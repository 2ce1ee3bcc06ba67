//! Diagnostics whose labels lie in several files.

use foldhash::HashMap;
use opwright_report::{Content, Diagnostic, Label, Notes, Place, Report, Span, locate};

use super::Document;

/// A span in the document of this number.
pub(super) type Site = (usize, Span);

pub(super) struct Finding {
    pub diagnostic: Diagnostic,
    pub site: Site,
    /// What it conflicts with, and the words for that place.
    pub counterpart: Option<(Site, &'static str)>,
    /// Where further files have the same fault.
    pub repeats: Vec<Site>,
}

pub(super) struct Findings<'a> {
    documents: &'a [Document],
    pub found: Vec<Finding>,
    /// Located faults of one document, which count only in the light of others.
    pub confirmed: Vec<(usize, Diagnostic)>,
    pub notes: Notes,
}

impl<'a> Findings<'a> {
    pub fn new(documents: &'a [Document]) -> Self {
        Self { documents, found: Vec::new(), confirmed: Vec::new(), notes: Notes::default() }
    }

    /// Each document's own faults, and then those that it has in the light of others.
    pub fn into_report(self) -> Report {
        let places = self.places();
        let Self { documents, found, confirmed, mut notes } = self;
        let mut by_document = Vec::from_iter(documents.iter().map(|it| it.diagnostics.clone()));
        confirmed.into_iter().for_each(|(document, fault)| by_document[document].push(fault));
        for Finding { mut diagnostic, site, counterpart, repeats } in found {
            let name = |site: Site| documents[site.0].name.as_str();
            let label =
                |site: Site, text| Label { span: site.1, text, place: places.get(&site).cloned() };
            diagnostic.file = Some(name(site).into());
            diagnostic.labels.push(label(site, String::new()));
            match counterpart {
                Some((other, text)) if other.0 == site.0 => {
                    diagnostic.labels.push(label(other, text.into()))
                }
                Some((other, text)) => {
                    diagnostic = diagnostic.also_in(name(other), places[&other].clone(), text)
                }
                None => {}
            }
            for repeat in repeats {
                let line = Place::of_line(places[&repeat].line);
                diagnostic = diagnostic.also_in(name(repeat), line, "the same here");
            }
            by_document[site.0].push(diagnostic);
        }
        documents.iter().for_each(|document| notes.append(document.notes.clone()));
        Report { diagnostics: by_document.concat(), notes, ..Report::default() }
    }

    /// One pass over each document places all its sites.
    fn places(&self) -> HashMap<Site, Place> {
        let mut wanted: HashMap<usize, Vec<Diagnostic>> = HashMap::default();
        for Finding { site, counterpart, repeats, .. } in &self.found {
            for &(document, span) in counterpart.iter().map(|it| &it.0).chain([site]).chain(repeats)
            {
                wanted.entry(document).or_default().push(Diagnostic::default().at(span, ""));
            }
        }
        let mut places = HashMap::default();
        for (document, mut carriers) in wanted {
            let content = Content::Memory(&self.documents[document].bytes);
            locate(&mut carriers, "", &content).expect("memory can be read");
            let labels = carriers.into_iter().flat_map(|carrier| carrier.labels);
            places.extend(labels.filter_map(|it| Some(((document, it.span), it.place?))));
        }
        places
    }
}
