//! What comes with an installed binary: help, completions and man pages. `.ci/install` installs it.

use crate::support::{Outcome, process};

fn run(args: &[&str]) -> Outcome {
    Outcome::of(process().args(args))
}

fn commands() -> Vec<String> {
    let help = run(&["--help"]).success().stdout;
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let names = listed.take_while(|line| !line.is_empty()).filter(|line| !line.starts_with("   "));
    let names = names.filter_map(|line| line.split_whitespace().next());
    let names: Vec<_> = names.filter(|name| *name != "help").map(str::to_owned).collect();
    assert!(names.contains(&"measure".to_owned()), "{help}");
    names
}

#[test]
fn each_help_has_an_example_whose_options_exist() {
    for command in commands() {
        let help = run(&[&command, "--help"]).success().stdout;
        let (options, examples) = help.split_once("\nExample").expect(&command);
        let (examples, call) = (examples.replace("\\\n", " "), format!("headcount {command}"));
        let calls: Vec<_> = examples.lines().filter_map(|line| line.split_once(&call)).collect();
        assert!(!calls.is_empty(), "no example runs `{call}`");
        for (_, rest) in calls {
            let words = rest.split_whitespace().take_while(|word| *word != "|");
            for option in words.filter(|word| word.starts_with("--")) {
                let name = option.split('=').next().unwrap();
                assert!(options.contains(name), "`{call}` has no {name}");
            }
        }
    }
}

#[test]
fn bash_completes_commands_and_options() {
    let script = run(&["completions", "bash"]).success().stdout;
    let offered = |line: &str| {
        let ask = r#"COMP_WORDS=($1); COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
            _headcount headcount "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}""#;
        let mut bash = assert_cmd::Command::new("bash");
        bash.args(["-s", line]).write_stdin(format!("{script}\n{ask}"));
        Outcome::from(bash.output().unwrap()).success().stdout
    };
    assert_eq!(offered("headcount mea"), "measure\n");
    assert_eq!(offered("headcount measure --max-r"), "--max-read\n");
    assert_eq!(offered("headcount measure --format mark"), "markdown\n");
}

#[test]
fn other_shells_get_a_script_too() {
    for shell in ["zsh", "fish", "powershell", "elvish"] {
        assert!(run(&["completions", shell]).success().stdout.contains("max-read"), "{shell}");
    }
    assert!(run(&["completions", "csh"]).exits(2).stderr.contains("bash"));
}

#[test]
fn each_command_has_a_man_page_with_its_examples() {
    let folder = tempfile::tempdir().unwrap();
    let pages = folder.path().join("man1");
    run(&["man", "--dir", pages.to_str().unwrap()]).success();
    let read = |name: &str| std::fs::read_to_string(pages.join(name)).unwrap();
    assert_eq!(read("headcount.1"), run(&["man"]).success().stdout);
    assert!(read("headcount.1").contains(".SH \"EXIT STATUS\""));
    for command in commands() {
        assert!(read(&format!("headcount-{command}.1")).contains(".SH EXAMPLE"), "{command}");
    }
    assert!(run(&["man", "measure"]).success().stdout.contains(r"\-\-max\-read"));
    assert!(run(&["man", "mesure"]).exits(2).stderr.contains("measure"));
}
