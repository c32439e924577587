//! The file tools on documents.

use std::{env, fs};

use crate::{
    support::*,
    tools::{refused, tree},
};

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../documents/tests/samples");

#[tokio::test]
async fn the_tools_read_and_search_documents_and_never_write_over_them() {
    let test = env::current_exe().unwrap();
    convene_documents::use_program(test.with_file_name("../convene"));
    let copy = format!(
        "cp '{FOLDER}'/report.* '{FOLDER}'/s*.xlsx '{FOLDER}'/scan.pdf '{FOLDER}'/welcome.pdf .; echo 北京 > page.pdf"
    );
    let (_site, tree) = tree(&copy).await;
    assert_eq!(
        tree.find("北京", None).await.unwrap(),
        "page.pdf:1:北京\nreport.docx:6:| 北京 | 42 |\nreport.pdf:8:北京\t42\n\
         sales.xlsx:3:2 | 北京 | 2024-02-29 | 0.1 | two lines\n\
         [1 document(s) could not be searched. Try read_file on: scan.pdf]"
    );
    assert_eq!(
        tree.read("report.pdf", Some(8), Some(1)).await.unwrap(),
        "北京\t42\n[Lines 8 to 8. The file goes on at line 9.]"
    );
    let found = tree.find("مرحبا", Some("welcome.pdf")).await;
    assert_eq!(found.unwrap(), "welcome.pdf:2:مرحبا بكم");
    refused(tree.read("scan.pdf", None, None).await, "is a scan");
    for name in ["report.pdf", "report.docx", "sales.xlsx"] {
        refused(tree.edit(name, "P", "b", &anywhere).await, "destroy");
        refused(tree.write_file(name, "b", &anywhere).await, "destroy");
        assert_eq!(
            fs::read(tree.path().join(name)).unwrap(),
            fs::read(format!("{FOLDER}/{name}")).unwrap()
        );
    }
}
