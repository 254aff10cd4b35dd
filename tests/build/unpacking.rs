use crate::harness::{Home, LINUX, Run, sha256};

const LIST: &str = "find . -mindepth 1 -printf '%y %m %P\\n' | sort > $prefix/seen";

/// Builds a recipe whose source is the home's file `name`.
fn build_from(home: &Home, name: &str) -> Run {
    build_with(home, name, LIST)
}

fn build_with(home: &Home, name: &str, script: &str) -> Run {
    let bytes = fs_err::read(home.path(name)).unwrap();
    home.write(&format!("cache/store-v1/{}", sha256(&bytes)), &bytes);
    home.recipe(
        "packed",
        &format!("[[source]]\ndebian = 'pool/{name}'\nsha256 = '{}'\n[build]\nscript = '''{script}'''", sha256(&bytes)),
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

#[test]
fn older_and_rarer_compressions_are_read() {
    let home = Home::with_empty_store();
    home.shell(
        "mkdir lib-1.0; seq 50000 > lib-1.0/numbers; tar -c lib-1.0 | xz --format=lzma > lib.tar.lzma
        tar -c lib-1.0 | lzip > lib.tar.lz
        for method in Deflate64 BZip2 PPMd; do 7zz a -tzip -mm=$method $method.zip lib-1.0; done",
    )
    .succeeds();
    for name in ["lib.tar.lzma", "lib.tar.lz", "Deflate64.zip", "BZip2.zip"] {
        let build = build_with(&home, name, "cp numbers $prefix").built();
        assert!(home.packed_file(&build, "numbers") == home.read("lib-1.0/numbers"), "{name}");
    }
    build_from(&home, "PPMd.zip").exits(1).says("PPMd.zip: compression method not supported");
    home.shell("zip -qrP secret locked.zip lib-1.0").succeeds();
    build_from(&home, "locked.zip").exits(1).says("`lib-1.0/numbers` cannot be read").never_says("damaged");
}

#[test]
fn a_sparse_file_comes_out_whole_in_every_format() {
    let home = Home::with_empty_store();
    let made = home.shell(
        "mkdir lib-1.0; cd lib-1.0; truncate -s 1M hole ends-in-hole; echo after > whole
        printf head | dd of=ends-in-hole conv=notrunc status=none
        long=$(printf 'long%.0s' {1..40}); for n in {1..80}; do printf $n | dd of=$long bs=16K seek=$n status=none; done
        for format in 0.0 0.1 1.0; do tar -C .. --format=pax --sparse-version=$format -Scf ../$format.tar lib-1.0; done
        tar -C .. --format=gnu -Scf ../gnu.tar lib-1.0; LC_ALL=C; sha256sum *",
    );
    let expected = made.succeeds().stdout;
    for name in ["0.0.tar", "0.1.tar", "1.0.tar", "gnu.tar"] {
        assert!(fs_err::metadata(home.path(name)).unwrap().len() < 1 << 20, "{name} has no holes");
        let build = build_with(&home, name, "sha256sum * > $prefix/seen").built();
        assert_eq!(home.packed_file(&build, "seen"), expected, "{name}");
    }
    home.shell("truncate -s 2G zeros; tar --format=pax -Scf bomb.tar zeros; sed 's/realsize=1048576/realsize=0000001/' 1.0.tar > short.tar")
        .succeeds();
    build_from(&home, "bomb.tar").exits(1).says("more than 1 GiB");
    build_from(&home, "short.tar").exits(1).says("short.tar").says("past its end");
}

#[test]
fn what_macos_adds_is_left_out_of_archives_and_folders() {
    let home = Home::with_empty_store();
    for path in ["mac/._lib-1.0", "mac/lib-1.0/._a.c", "mac/__MACOSX/lib-1.0/._a.c"] {
        home.write(path, b"\0\x05\x16\x07\0\x02\0\0Mac OS X");
    }
    home.write("mac/.DS_Store", "Bud1").write("mac/lib-1.0/.DS_Store", "Bud1");
    home.write("mac/lib-1.0/a.c", "a").write("mac/lib-1.0/._own", "the project's");
    home.shell(
        "cd mac; tar -cf ../mac.tar .; zip -qr ../mac.zip .; mkdir -p ../recipes/local; cp -r lib-1.0 ../recipes/local",
    )
    .succeeds();
    home.recipe("local", &format!("[[source]]\npath = 'lib-1.0'\n[build]\nscript = \"{LIST}\""));
    for source in ["mac.tar", "mac.zip", "local"] {
        let run = if source == "local" { home.build(source, LINUX) } else { build_from(&home, source) };
        assert_eq!(home.packed_file(&run.built(), "seen"), "f 644 ._own\nf 644 a.c\n", "{source}");
    }
}
