//! Tables that have digests among domains and addresses.

use super::*;

#[track_caller]
fn passes_over(count: usize, template: &str, expected: &[&str]) {
    reads(template, expected);
    let mut list = open_text(template);
    while list.next_entry().unwrap().is_some() {}
    assert!(list.other_rows().unwrap().starts_with(&format!("{count} row")), "{template}");
}

const TYPED: &str = "Report 7\n\"Indicator type\",\"Indicator\",\"Description\"\n\
    domain,evil[.]example,\"two\nlines\"\nFileHash-SHA256,<sha256:a>,dropper\n\
    URL,http://evil.example/<md5:c>,\nFileHash-IMPHASH,<md5:c>,\nFileHash-MD5,<MD5:b>,\n";

#[test]
fn the_digests_are_taken_and_the_other_rows_counted() {
    let both = ["||sha256:a", "||md5:b"];
    passes_over(3, TYPED, &both);
    passes_over(1, "ioc;seen\n<sha256:a>;1\n192.0.2.1;2\n<md5:b>;3\n", &both);
    passes_over(2, "sha256,<sha256:a>\nip,2001:db8::1\nmutex,<md5:c>\nmd5,<md5:b>\n", &both);
    passes_over(2, "IOC\nevil.example\n<sha256:a>\n<md5:c>.example\n<md5:b>\n", &both);
    passes_over(1, "Domain,URL,Hash,By\nevil.example,,,x\n,,<sha256:a>,x\n,,<md5:b>,x\n", &both);
    let feed = "# \"id\",\"ioc_value\",\"ioc_type\"\n\"1\", \"192.0.2.1:80\", \"ip:port\"\n\
        \"2\", \"<sha256:a>\", \"sha256_hash\"\n";
    passes_over(1, feed, &both[..1]);
    let misp = "category,type,value\nx,filename|md5,a.exe|<md5:a>\nx,filename,b.exe\n";
    passes_over(1, misp, &["a.exe||md5:a"]);
}

#[test]
fn a_spoilt_digest_does_not_pass_for_another_indicator() {
    let short = &filled("<md5:c>")[1..];
    for row in ["md5,n/a,", "hash,1.2E+31,", &format!("file,{short},"), "a,b,c,<md5:c>", ",,note"] {
        complains(&format!("{TYPED}{row}\n"), "line 9: ");
    }
    complains(&format!("<md5:a>\nevil.example\n{short}\n"), "line 3: ");
    complains("Name,MD5\na,<md5:a>\nb,c.txt\n", "line 3: ");
}
