//! The links between pages.

use std::path::PathBuf;

use pulldown_cmark::{Event, Tag};

use super::markdown::{Page, text_until_end};
use super::pages;

/// The file and the anchor of each link that stays in the repository.
fn links(page: &Page) -> Vec<(PathBuf, String)> {
    let addresses = page.events().filter_map(|event| match event {
        Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => Some(dest_url.to_string()),
        _ => None,
    });
    let resolve = |address: String| {
        let (file, anchor) = address.split_once('#').unwrap_or((&address, ""));
        (if file.is_empty() { page.path.clone() } else { page.path.with_file_name(file) }, anchor.to_owned())
    };
    addresses.filter(|address| !address.contains("://")).map(resolve).collect()
}

/// As GitHub makes them from the headings.
fn anchors(page: &Page) -> Vec<String> {
    let (mut events, mut anchors) = (page.events(), Vec::new());
    while events.any(|event| matches!(event, Event::Start(Tag::Heading { .. }))) {
        let heading = text_until_end(&mut events).to_lowercase().replace(' ', "-");
        anchors.push(heading.replace(|it: char| !it.is_alphanumeric() && !"-_".contains(it), ""));
    }
    anchors
}

#[test]
fn every_link_and_anchor_resolves() {
    let mut broken = Vec::new();
    for page in pages() {
        for (file, anchor) in links(&page) {
            if !file.exists() || !(anchor.is_empty() || anchors(&Page::at(&file)).contains(&anchor)) {
                broken.push(format!("{}: {}#{anchor}", page.path.display(), file.display()));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}

#[test]
fn the_readme_leads_to_every_page() {
    let readme = Page::at("README.md");
    let (docs, linked) = (readme.path.with_file_name("docs"), links(&readme));
    let mut paths = Vec::from_iter(pages().into_iter().map(|page| page.path));
    paths.retain(|path| path.starts_with(&docs) && linked.iter().all(|(file, _)| file != path));
    assert!(paths.is_empty(), "{paths:#?}");
}
