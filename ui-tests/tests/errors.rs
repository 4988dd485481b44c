//! Each case's exact errors. `TRYBUILD=overwrite cargo test -p fft-ui-tests` records new ones.

use std::collections::BTreeSet;
use std::fs;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// Each recorded error, whole.
fn recorded() -> Vec<String> {
    let files = fs::read_dir(format!("{ROOT}/cases")).unwrap().map(|entry| entry.unwrap().path());
    let texts = files
        .filter(|file| file.extension().is_some_and(|end| end == "stderr"))
        .map(|file| fs::read_to_string(file).unwrap());
    texts.flat_map(|text| text.split("\n\n").map(String::from).collect::<Vec<_>>()).collect()
}

#[test]
fn each_case_gives_its_recorded_errors() {
    trybuild::TestCases::new().compile_fail("cases/*.rs");
}

#[test]
fn each_marked_line_has_one_error_and_no_other_line_has_any() {
    let place = |error: &str| Some(error.split_once("--> cases/")?.1.lines().next()?.rsplit_once(':')?.0.to_owned());
    let mut found: Vec<String> = recorded().iter().map(|error| place(error).expect(error)).collect();
    let mut marked = Vec::new();
    for file in fs::read_dir(format!("{ROOT}/cases")).unwrap().map(|entry| entry.unwrap().path()) {
        if file.extension().is_some_and(|end| end == "rs") {
            for (number, line) in (1..).zip(fs::read_to_string(&file).unwrap().lines()) {
                // `//~^` marks the line above.
                let number = number - usize::from(line.contains("//~^"));
                marked.extend(line.matches("//~").map(|_| format!("{}:{number}", file.file_name().unwrap().display())));
            }
        }
    }
    found.sort();
    marked.sort();
    assert_eq!(found, marked);
}

#[test]
fn no_error_is_longer_than_fifteen_lines() {
    let long: Vec<String> = recorded().into_iter().filter(|error| error.lines().count() > 15).collect();
    assert!(long.is_empty(), "{}", long.join("\n\n"));
}

#[test]
fn the_manual_has_exactly_these_errors() {
    let headline = |line: &str| Some(line.strip_prefix("error")?.split_once(": ")?.1.to_owned());
    let manual = fs::read_to_string(format!("{ROOT}/../docs/errors.md")).unwrap();
    let (checked, _) = manual.split_once("## The build").unwrap();
    let recorded = recorded();
    let in_tests: BTreeSet<_> = recorded
        .iter()
        .filter_map(|error| headline(error))
        .map(|text| text.lines().next().unwrap().to_owned())
        .collect();
    assert_eq!(checked.lines().filter_map(headline).collect::<BTreeSet<_>>(), in_tests);
    for advice in checked.lines().filter(|line| line.starts_with("help: ") || line.starts_with("note: ")) {
        assert!(recorded.iter().any(|error| error.contains(advice)), "{advice}");
    }
}
