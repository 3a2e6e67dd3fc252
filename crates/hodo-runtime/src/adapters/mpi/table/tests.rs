use std::process::Command;

use super::*;

/// Each function of MPICH's header, with its arguments.
fn declarations() -> Vec<(String, Vec<String>)> {
    let words = ["-E", "-P", "-include", "mpi.h", "-xc", "/dev/null"];
    let header = String::from_utf8(Command::new("mpicc.mpich").args(words).output().unwrap().stdout).unwrap();
    let declaration = |text: &str| {
        let (name, rest) = text.trim().strip_prefix("int ")?.split_once('(')?;
        let arguments = rest.split(')').next()?.split(',').map(str::trim).filter(|it| *it != "void");
        Some((name.to_owned(), arguments.map(String::from).collect()))
    };
    header.split(';').filter_map(declaration).collect()
}

#[test]
fn the_table_agrees_with_a_real_header() {
    let declared = declarations();
    for name in TABLE.iter().flat_map(|(.., names)| names.split(' ')) {
        assert!(declared.iter().any(|(known, _)| *known == format!("MPI_{name}")), "{name}");
    }
    for (name, arguments) in &declared {
        assert!(Function::unlisted(name).is_none_or(|it| arguments.len() <= it.arguments), "{name}");
        let Some(function) = Function::named(name) else { continue };
        assert_eq!(function.arguments, arguments.len(), "{name}");
        let (place, expected) = match function.kind {
            Derive(place) | Join(place) => (place, "MPI_Comm *"),
            Exchange { source, .. } => (source, "int source"),
            Collective(_, form) => (arguments.len() - 1 - form as usize, "MPI_Comm comm"),
            File { waits: true, .. } => (arguments.len() - 1, "MPI_Status *"),
            File { waits: false, .. } => (arguments.len() - 1, "MPI_Request *"),
            _ => continue,
        };
        assert!(arguments[place].starts_with(expected), "{name}: {arguments:?}");
    }
}

#[test]
fn only_c_functions_with_a_plain_result_pass_unlisted() {
    assert!(Function::unlisted("MPI_Type_commit").is_some());
    for name in ["MPI_Wtime", "MPI_SEND", "MPI_Send_f", "MPI_Send_f08", "MPI_T_init_thread", "PMPI_Comm_rank"] {
        assert_eq!(Function::unlisted(name), None, "{name}");
    }
}
