use crate::harness::{Home, LINUX, Run, sha256};

const LIST: &str = "find . -mindepth 1 -printf '%y %m %P\\n' | sort > $prefix/seen";

/// Builds a recipe whose source is the home's file `name`.
fn build_from(home: &Home, name: &str) -> Run {
    let bytes = fs_err::read(home.path(name)).unwrap();
    home.write(&format!("cache/store-v1/{}", sha256(&bytes)), &bytes);
    home.recipe(
        "packed",
        &format!("[[source]]\ndebian = 'pool/{name}'\nsha256 = '{}'\n[build]\nscript = '''{LIST}'''", sha256(&bytes)),
    );
    home.run(&["build", "packed", "-p", LINUX, "--offline", "--format", "json"])
}

#[test]
fn every_kind_of_archive_gives_the_same_tree() {
    let home = Home::with_empty_store();
    home.write("lib-1.0/src/a.c", "a").write("lib-1.0/configure", "b");
    home.shell(
        "chmod 700 lib-1.0/configure; ln -s src/a.c lib-1.0/link; ln lib-1.0/src/a.c lib-1.0/src/b.c
        for kind in tar tar.gz tar.bz2 tar.xz tar.zst; do tar -caf lib.$kind lib-1.0; done
        tar --format=v7 -cf old.tar lib-1.0; tar -C lib-1.0 -czf flat.tgz .; zip -qry lib.zip lib-1.0",
    )
    .succeeds();
    for name in ["lib.tar", "lib.tar.gz", "lib.tar.bz2", "lib.tar.xz", "lib.tar.zst", "old.tar", "flat.tgz", "lib.zip"]
    {
        let seen = home.packed_file(&build_from(&home, name).built(), "seen");
        assert_eq!(seen, "d 755 src\nf 644 src/a.c\nf 644 src/b.c\nf 755 configure\nl 777 link\n", "{name}");
    }
}

#[test]
fn nothing_is_written_outside_the_source_tree() {
    let home = Home::with_empty_store();
    home.write("outside/kept", "as it was").write("file", "overwritten");
    home.link(home.path("outside"), "door");
    home.shell(
        "tar -P --transform 's,^file,../escaped,' -cf dots.tar file
        tar -P -cf absolute.tar \"$PWD/file\"
        tar --transform 's,^file,door/kept,' -cf through.tar door file
        ln file twin; tar --transform 's,^file,door/kept,RS' -cf hard.tar door file twin",
    )
    .succeeds();
    for name in ["dots.tar", "absolute.tar", "through.tar", "hard.tar"] {
        build_from(&home, name).exits(1).says(name).says("leads outside");
    }
    assert_eq!(home.read("outside/kept"), "as it was");
}

#[test]
fn a_cut_archive_and_a_bomb_are_refused() {
    let home = Home::with_empty_store();
    home.shell("seq 100000 > numbers; tar -czf - numbers | head -c 9000 > cut.tar.gz; truncate -s 2G zeros; tar -Scf bomb.tar zeros").succeeds();
    build_from(&home, "cut.tar.gz").exits(1).says("cannot unpack cut.tar.gz");
    build_from(&home, "bomb.tar").exits(1).says("bomb.tar").says("more than 1 GiB");

    let mut archive = tar::Builder::new(Vec::new());
    for name in ["first".to_owned(), "long/".repeat(400_000)] {
        let mut header = tar::Header::new_gnu();
        header.set_size(0);
        archive.append_data(&mut header, name, &[][..]).unwrap();
    }
    home.write("name.tar", archive.into_inner().unwrap());
    build_from(&home, "name.tar").exits(1).says("name.tar").says("limit of 1 MiB");
}
