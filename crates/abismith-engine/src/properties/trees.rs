//! The hashes of trees, and packing and unpacking them.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use proptest::collection::{btree_map, vec};
use proptest::prelude::*;

use super::seeded;
use crate::build::package::{PackedFile, pack};
use crate::distribute::julia::tree_hash;
use crate::fetch::unpack::unpack;
use crate::util::files::{FileMode, Node, Tree};

#[derive(Debug, Clone, PartialEq)]
enum GeneratedEntry {
    File(Vec<u8>, bool),
    Link(String),
}

type GeneratedTree = BTreeMap<String, GeneratedEntry>;

/// Names sort on both sides of `/`, and some are too long for a tar header.
fn entries() -> impl Strategy<Value = GeneratedTree> {
    let entry = prop_oneof![
        3 => (prop_oneof![vec(any::<u8>(), 0..3), vec(any::<u8>(), 511..514)], any::<bool>())
            .prop_map(|(content, executable)| GeneratedEntry::File(content, executable)),
        1 => r"(\.\./|\./|a/|b{101}/){0,2}[ab]".prop_map(GeneratedEntry::Link),
    ];
    btree_map("((a|a-b|é 語|d{90})/){0,3}(a|a\\.b|a0|-|a\\\\b|\n|f{101})", entry, 1..8).prop_map(|all| {
        let is_folder = |path: &str| all.keys().any(|other| other.starts_with(&format!("{path}/")));
        all.iter().filter(|(path, _)| !is_folder(path)).map(|(path, entry)| (path.clone(), entry.clone())).collect()
    })
}

fn tree_of(entries: &GeneratedTree) -> Tree {
    let mut tree = Tree::default();
    for (path, entry) in entries {
        match entry {
            GeneratedEntry::File(content, executable) => {
                tree.add_file(path, content.clone(), FileMode::from_execute_bit(*executable))
            }
            GeneratedEntry::Link(target) => drop(tree.0.insert(path.clone(), Node::Link(target.clone()))),
        }
    }
    tree
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn a_tree_unpacks_as_it_was_and_packs_again_to_the_same_bytes(entries in entries()) {
        let (mut tree, scratch) = (tree_of(&entries), tempfile::tempdir().unwrap());
        let [tarball, root] = ["tarball", "root"].map(|name| scratch.path().join(name));
        let packed = pack(&tree, &tree.hard_links().unwrap(), &tarball).unwrap();
        // Packing may normalise a link's target, and then the manifest must have the normalised form.
        for file in &packed.files {
            if let (PackedFile::Link { link, .. }, Some(Node::Link(target))) = (file, tree.0.get_mut(file.path())) {
                prop_assert_eq!(Path::new(link), Path::new(target));
                target.clone_from(link);
            }
        }
        unpack(&tarball, &root, |path| Some(path.to_owned())).unwrap();
        fs_err::create_dir(root.join("empty")).unwrap();
        let unpacked = Tree::scan_all(&root).unwrap();
        prop_assert_eq!(unpacked.listing().unwrap().0, tree.listing().unwrap().0);
        prop_assert_eq!(unpacked.digest().unwrap(), tree.digest().unwrap());
        prop_assert_eq!(pack(&unpacked, &unpacked.hard_links().unwrap(), &tarball).unwrap().sha256, packed.sha256);
    }

    #[test]
    fn the_tree_hash_for_julia_matches_git(entries in entries()) {
        let (tree, scratch) = (tree_of(&entries), tempfile::tempdir().unwrap());
        tree.write_to(scratch.path()).unwrap();
        let mut git = Command::new("sh");
        git.args(["-ec", "git init -q --template=; git add -A; git write-tree"]).current_dir(&scratch);
        let output = git.env("GIT_CONFIG_GLOBAL", "/dev/null").output().unwrap();
        prop_assert_eq!(format!("{}\n", tree_hash::compute(&tree).unwrap()), String::from_utf8(output.stdout).unwrap());
    }

    #[test]
    fn every_change_to_a_tree_changes_its_hash(entries in entries()) {
        let digest = tree_of(&entries).digest().unwrap();
        for (path, entry) in &entries {
            let changed = match entry.clone() {
                GeneratedEntry::File(content, executable) => {
                    [GeneratedEntry::File([&content[..], &[0]].concat(), executable), GeneratedEntry::File(content, !executable)]
                }
                GeneratedEntry::Link(target) => [GeneratedEntry::Link(format!("{target}a")), GeneratedEntry::File(target.into(), false)],
            };
            let replacements = changed.map(|entry| Some((path.clone(), entry)));
            for replacement in replacements.into_iter().chain([Some((format!("{path}x"), entry.clone())), None]) {
                let mut other = entries.clone();
                other.remove(path);
                other.extend(replacement);
                prop_assert_ne!(tree_of(&other).digest().unwrap(), digest);
            }
        }
    }
}
