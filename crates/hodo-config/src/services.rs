//! The services that `CALI_SERVICES_ENABLE` may name.

use std::sync::LazyLock;

use hodo_format::adapters::Adapter;
use hodo_text::did_you_mean;

use crate::json::Json;

pub(crate) const ENABLE: &str = "CALI_SERVICES_ENABLE";

pub(crate) struct Service {
    pub(crate) name: String,
    pub(crate) description: String,
    /// What hodo lacks to run it, if anything.
    pub(crate) needs: Option<String>,
    /// What measures for it.
    pub(crate) adapter: Option<&'static Adapter>,
    /// Names and descriptions.
    pub(crate) variables: Vec<(String, String)>,
}

pub(crate) static ALL: LazyLock<Vec<Service>> = LazyLock::new(|| {
    let list = Json::parse(include_str!("../data/services.json")).expect("the built-in services are valid");
    let of = |json: &Json| {
        let variables = json.get("variables").map_or(&[][..], Json::members);
        let service = |name| Service {
            name,
            description: json.text_at("description"),
            needs: json.get("needs").map(Json::text),
            adapter: Adapter::named(&json.text_at("adapter")),
            variables: variables.iter().map(|(name, text)| (name.clone(), text.text())).collect(),
        };
        json.texts_at("name").into_iter().map(service).collect::<Vec<_>>()
    };
    list.items().iter().flat_map(of).collect()
});

pub(crate) fn find(name: &str) -> Option<&'static Service> {
    ALL.iter().find(|service| service.name == name)
}

pub(crate) fn advice(name: &str) -> String {
    did_you_mean(name, ALL.iter().map(|service| service.name.as_str()))
}

/// What hodo lacks to run all of `names`, which `user` asks for. An unknown name is an error.
pub(crate) fn missing(names: &[String], user: &str) -> Result<Option<&'static str>, String> {
    let mut need = None;
    for name in names.iter().filter(|name| !name.starts_with('-')) {
        let unknown = || format!("{name} service required for {user} is not available{}", advice(name));
        need = need.or(find(name).ok_or_else(unknown)?.needs.as_deref());
    }
    Ok(need)
}
