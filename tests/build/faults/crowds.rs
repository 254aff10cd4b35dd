//! Many processes on one cache.

use super::*;

#[test]
fn eight_processes_share_a_cache_with_a_prune() {
    let (home, _server) = home_with_whole_recipe();
    let expected = built_hash(&home);
    forget(&home);
    // The toolchain is marked as used in the future, so that no prune takes it.
    home.shell(&format!(
        "touch -h -d '+1 year' cache/trees-v1/*; touch pruned
        (until [[ -e done ]]; do
            find cache/{{store,builds,audits,tests}}-v1 cache/trees-v1/{{given,whole}}-* -maxdepth 1 -exec touch -ch -d '-9 days' {{}} + || true
            \"$ABISMITH\" cache prune --older-than 1 >> pruned
        done) 2>/dev/null & prune=$!
        trap 'touch done' EXIT
        for n in {{1..8}}; do
            (for round in 1 2 3; do
                {BUILD} --out dist/$((n % 4)) $( (((n + round) % 4)) || echo --rebuild) 2>> said; sha256sum dist/$((n % 4))/*.zst >> hashes
                seen=$(wc -l < pruned); until (($(wc -l < pruned) > seen || n > 4)); do sleep 0.05; done
            done) & workers+=($!)
        done
        for worker in \"${{workers[@]}}\"; do wait $worker || {{ cat said >&2; exit 1; }}; done
        touch done; wait $prune"
    ))
    .succeeds();
    let hashes = home.read("hashes");
    assert_eq!(hashes.lines().filter(|line| line.starts_with(&expected)).count(), 24, "{hashes}");
    assert!(home.read("said").matches("Unpacking given").count() > 1, "no prune removed anything");
    home.run(&["cache", "verify"]).succeeds();
}
