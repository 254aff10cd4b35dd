use serde_json::Value;

use crate::harness::{Home, LINUX};

#[test]
fn each_run_adds_its_json_and_logs_to_the_results() {
    let home = Home::new();
    home.recipe("good", "[build]\nscript = 'sleep 0.1'").recipe("bad", "[build]\nscript = 'echo oh no; false'");
    let run = |name| home.run(&["build", name, "-p", LINUX, "--results", "results", "--format", "json"]);
    let (good, bad) = (run("good").succeeds(), run("bad").exits(1));
    let saved = |index: usize| home.read(format!("results/{}", home.list("results")[index]));
    assert_eq!([saved(0), saved(1)], [&*good.stdout, &bad.stdout]);

    let (good, bad) = (&good.builds()[0], &bad.builds()[0]);
    assert_eq!((&good["size"], &bad["size"]), (&home.manifest(good)["size"], &Value::Null));
    assert!(good["seconds"].as_f64().unwrap() >= 0.1);
    let log = bad["log"].as_str().unwrap().rsplit('/').next().unwrap();
    assert!(home.read(format!("results/logs/{log}")).contains("oh no"));
    home.write("file", "").run(&["build", "good", "-p", LINUX, "--results", "file"]).exits(2).says("--results");
}
