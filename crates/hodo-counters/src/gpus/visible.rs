//! Lists such as that of `CUDA_VISIBLE_DEVICES`.

/// The variable's value, if it is set.
pub fn variable(name: &str) -> Option<String> {
    std::env::var_os(name).map(|list| list.to_string_lossy().into())
}

/// The devices that the list names, by their place or by the start of their UUID. As for the vendors' runtimes, it ends
/// at the first word that names none.
pub fn choose<T: Clone>(list: &str, devices: &[T], uuid: impl Fn(&T) -> &str) -> Vec<T> {
    let named = |word: &str| match word.parse::<usize>() {
        Ok(place) => devices.get(place),
        Err(_) => devices.iter().find(|it| !word.is_empty() && uuid(it).to_lowercase().starts_with(word)),
    };
    list.to_lowercase().split(',').map_while(|word| named(word.trim())).cloned().collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_list_ends_at_its_first_bad_word() {
        let choose = |list| super::choose(list, &["GPU-aa", "GPU-b1", "GPU-c2"], |uuid| uuid).join(" ");
        assert_eq!(
            ["2, 0", "GPU-B,0", "1,-1,0", "1,7,0"].map(choose),
            ["GPU-c2 GPU-aa", "GPU-b1 GPU-aa", "GPU-b1", "GPU-b1"]
        );
        assert_eq!(["", "NoDevFiles"].map(choose), ["", ""]);
    }
}
