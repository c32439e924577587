//! The `report` and `sales` files were saved by LibreOffice, `corners.xlsx` by openpyxl, `slides.pptx`
//! by python-pptx, and the others by ReportLab, Pillow, pypdf and msoffcrypto-tool or by hand.

use std::{
    env, fs,
    io::{Cursor, Write},
    time::{Duration, Instant},
};

use convene_documents::{Stream, Unreadable};
use zip::{ZipWriter, write::SimpleFileOptions};

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/samples");

/// Documents are read by the `convene` program, which `scripts/test` builds first.
fn use_cli() {
    let test = env::current_exe().expect("the test binary");
    convene_documents::use_program(test.with_file_name("../convene"));
}

async fn text_of(name: &str, bytes: Vec<u8>) -> Result<String, Unreadable> {
    use_cli();
    convene_documents::text_of(name, bytes).await
}

fn bytes(name: &str) -> Vec<u8> {
    fs::read(format!("{FOLDER}/{name}")).expect("a sample")
}

async fn text(name: &str) -> String {
    text_of(name, bytes(name)).await.expect("a readable sample")
}

fn docx(body: &str) -> Vec<u8> {
    unfinished_docx(&format!("{body}</body></document>"))
}

fn unfinished_docx(body: &str) -> Vec<u8> {
    const SCHEMAS: &str = "http://schemas.openxmlformats.org";
    let kind = "application/vnd.openxmlformats-officedocument.wordprocessingml.document.main+xml";
    let parts = [
        (
            "[Content_Types].xml",
            format!(
                r#"<Types xmlns="{SCHEMAS}/package/2006/content-types"><Override PartName="/word/document.xml" ContentType="{kind}"/></Types>"#
            ),
        ),
        (
            "_rels/.rels",
            format!(
                r#"<Relationships xmlns="{SCHEMAS}/package/2006/relationships"><Relationship Id="1" Type="{SCHEMAS}/officeDocument/2006/relationships/officeDocument" Target="word/document.xml"/></Relationships>"#
            ),
        ),
        (
            "word/document.xml",
            format!(
                r#"<document xmlns="{SCHEMAS}/wordprocessingml/2006/main" xmlns:w="{SCHEMAS}/wordprocessingml/2006/main"><body>{body}"#
            ),
        ),
    ];
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in parts {
        let part = archive.start_file(name, SimpleFileOptions::default());
        part.expect("a part");
        archive.write_all(content.as_bytes()).expect("room");
    }
    archive.finish().expect("an archive").into_inner()
}

fn pdf(content: &[u8]) -> Vec<u8> {
    pdf_with("", "", content)
}

/// One page, which is its own parent and can draw itself as `/Self`. `/G` is a font in GBK.
/// `page` and `stream` are more entries for the page and for its content.
fn pdf_with(page: &str, stream: &str, content: &[u8]) -> Vec<u8> {
    let font = "/Type/Font/Subtype/Type0/BaseFont/F/Encoding";
    let chinese = "/DescendantFonts[<</Type/Font/Subtype/CIDFontType0/BaseFont/F\
                   /CIDSystemInfo<</Registry(Adobe)/Ordering(GB1)/Supplement 2>>>>]";
    let page = format!(
        "<</Type/Page/Parent 3 0 R/MediaBox[0 0 600 800]/Contents 4 0 R{page}/Resources<</XObject<</Self 4 0 R>>\
         /Font<</G<<{font}/GBK-EUC-H{chinese}>>/Mute<<{font}/Identity-H>>>>>>>>"
    );
    let length = content.len();
    let stream = format!("<</Subtype/Form{stream}/Length {length}>>stream\n");
    let objects = [
        b"<</Type/Catalog/Pages 2 0 R>>".to_vec(),
        b"<</Type/Pages/Kids[3 0 R]/Count 1>>".to_vec(),
        page.into_bytes(),
        [stream.as_bytes(), content, b"\nendstream"].concat(),
    ];
    let mut bytes = b"%PDF-1.5\n".to_vec();
    let mut table = String::from("xref\n0 5\n0000000000 65535 f \n");
    for (number, object) in (1..).zip(objects) {
        table += &format!("{:010} 00000 n \n", bytes.len());
        bytes.extend(
            [
                format!("{number} 0 obj\n").as_bytes(),
                &object,
                b"\nendobj\n",
            ]
            .concat(),
        );
    }
    let start = bytes.len();
    table += &format!("trailer\n<</Size 5/Root 1 0 R>>\nstartxref\n{start}\n%%EOF\n");
    [bytes, table.into_bytes()].concat()
}

#[tokio::test]
async fn a_word_document_keeps_its_structure() {
    assert_eq!(
        text("report.docx").await,
        "# 季度报告\n第3季度收入增长了百分之十二。\nThe office filed R&D <costs> first.\n- 日本語のテキスト\n\
         | 城市 | Total |\n| 北京 | 42 |\nSecond page\n[Comment by Li: 请核对]\n[Page header]\n内部资料\n"
    );
    let tracked = "<p><del><r><delText>old</delText></r></del><moveFrom><r><t>moved</t></r></moveFrom>\
                   <ins><r><t>new&#x21;</t></r></ins></p>";
    assert_eq!(text_of("a.DOCX", docx(tracked)).await.unwrap(), "new!\n");
}

#[tokio::test]
async fn a_word_document_keeps_its_equations_and_addresses() {
    assert_eq!(text("share.docx").await, "Share: (3)/(4)\n");
    assert_eq!(
        text("links.docx").await,
        "our prices (https://example.com/prices)\n"
    );
}

#[tokio::test]
async fn a_word_documents_characters_stay_as_they_are() {
    let typed = ["__init__ a_b*c &amp;amp;", "3. three", "7. seven", "---"];
    let paragraphs = typed
        .map(|it| format!("<p><r><t>{it}</t></r></p>"))
        .concat();
    let noted = r#"<p><r><rPr><b/></rPr><t>注意：</t></r><r><t>这</t><footnoteReference w:id="2"/></r>
        <r><rPr><strike/></rPr><t>10</t></r><r><rPr><vertAlign w:val="superscript"/></rPr><t>6</t></r></p>"#;
    assert_eq!(
        text_of("a.docx", docx(&(paragraphs + noted)))
            .await
            .unwrap(),
        "__init__ a_b*c &amp;\n3. three\n7. seven\n---\n注意：这[^2]~~10~~^6\n"
    );
}

#[tokio::test]
async fn a_presentation_gives_its_slides_notes_and_tables() {
    assert_eq!(
        text("slides.pptx").await,
        "[Slide 1 of 2]\n## 季度计划\n- Ship the_first part\n- Hire two people\n[Notes]\nMention the budget\n\
         [Slide 2 of 2]\n## Numbers\n| City | Total |\n| 北京 | 42 |\n"
    );
}

#[tokio::test]
async fn a_pdf_with_an_odd_font_map_right_to_left_text_or_a_comment_is_read() {
    assert_eq!(text("plan.pdf").await, "[Page 1 of 1]\nGarden plan\n");
    assert_eq!(text("welcome.pdf").await, "[Page 1 of 1]\nمرحبا بكم\n");
    let commented = pdf_with("/Annots[<</Subtype/Text/Contents<FEFF597D>>>]", "", b"");
    let text = text_of("a.pdf", commented).await;
    assert_eq!(text.unwrap(), "[Page 1 of 1]\n[Comment: 好]\n");
}

#[test]
fn a_document_that_takes_too_long_is_given_up() {
    use_cli();
    let slow = docx(&"<p><r><t>word</t></r></p>".repeat(500_000));
    let deadline = Instant::now() + Duration::from_millis(20);
    let opened = Stream::open("a.docx", Cursor::new(slow), deadline).unwrap();
    assert_eq!(opened.err(), Some(Unreadable::TooLarge));
}

#[tokio::test]
async fn a_workbook_gives_values_with_their_places() {
    assert_eq!(
        text("sales.xlsx").await,
        "[Sheet 1 of 2: 销售]\n1 | 城市 | Date | Amount | Note\n2 | 北京 | 2024-02-29 | 0.1 | two lines\n\
         3 | 東京 | 2024-03-01 09:30:00 | 0.2 | TRUE\n5 | | | 0.3 | #DIV/0!\n6 | 08:15:00\n\
         [Sheet 2 of 2, hidden: Old]\n2 | | 007\n"
    );
    assert_eq!(
        text("corners.xlsx").await,
        "[Sheet 1 of 1: Sheet]\n1 | =1+2\n1048576 | [column XFD] corner\n"
    );
}

#[tokio::test]
async fn a_pdf_gives_its_pages_and_says_which_are_scans() {
    assert_eq!(
        text("report.pdf").await,
        "[Page 1 of 2]\n内部资料\n季度报告\n第 3 季度收入增长了百分之十二。\nThe office filed R&D <costs> first.\n\
         日本語のテキスト\n城市\tTotal\n北京\t42\n[Some characters of this page cannot be read.]\n\
         [Page 2 of 2]\n内部资料 Second page\n"
    );
    for name in ["mixed.pdf", "restricted.pdf"] {
        assert_eq!(
            text(name).await,
            "[Page 1 of 2]\n没有嵌入的字体 Café in a form\n\
             [Page 2 of 2]\n[This page is a scan or a picture. Any text within that cannot be read.]\n[Name: Ada]\n"
        );
    }
    let legacy = text_of("a", pdf(b"BT /G 9 Tf <c4e3bac3> Tj ET")).await;
    assert_eq!(legacy.unwrap(), "[Page 1 of 1]\n你好\n");
}

#[tokio::test]
async fn what_cannot_be_read_is_refused_for_its_cause() {
    // Each filter makes it 64 times as long.
    let filters = format!("/Filter[{}]", "/RunLengthDecode".repeat(6));
    let bomb = pdf_with("", &filters, b"\x81\x81");
    let nested = pdf_with(&format!("/A{}", "[".repeat(999_999)), "", b"");
    let mut huge = bytes("report.pdf");
    huge.resize(51 << 20, 0);
    // The size that its directory states.
    let mut inflated = docx("<p/>");
    let entry = inflated.windows(4).rposition(|mark| mark == b"PK\x01\x02");
    inflated[entry.unwrap() + 27] = 0x7f;
    let mut wrong = Vec::new();
    for (name, bytes, cause) in [
        ("scan.pdf", bytes("scan.pdf"), Unreadable::Scan),
        ("locked.pdf", bytes("locked.pdf"), Unreadable::Encrypted),
        ("locked.docx", bytes("locked.docx"), Unreadable::Encrypted),
        ("sales.xls", bytes("sales.xls"), Unreadable::OldFormat),
        ("sales.docx", bytes("sales.xlsx"), Unreadable::Damaged),
        ("report.xlsx", bytes("report.docx"), Unreadable::Damaged),
        ("report.zip", bytes("report.docx"), Unreadable::Binary),
        ("zeros.pdf", vec![0; 99], Unreadable::Damaged),
        (
            "open.docx",
            unfinished_docx("<p><t>cut"),
            Unreadable::Damaged,
        ),
        (
            "deep.docx",
            unfinished_docx(&"<p>".repeat(99_999)),
            Unreadable::Damaged,
        ),
        ("circle.pdf", pdf(b"/Self Do"), Unreadable::NoText),
        ("blank.docx", docx("<p/>"), Unreadable::NoText),
        ("mute.pdf", pdf(b"/Mute 9 Tf <0041> Tj"), Unreadable::NoText),
        ("bomb.pdf", bomb, Unreadable::TooLarge),
        ("nested.pdf", nested, Unreadable::Damaged),
        ("huge.pdf", huge, Unreadable::TooLarge),
        ("inflated.docx", inflated, Unreadable::TooLarge),
    ] {
        let read = text_of(name, bytes).await;
        wrong.extend((read != Err(cause)).then_some((name, read)));
    }
    assert_eq!(wrong, []);
}

#[tokio::test]
async fn damage_anywhere_gives_text_or_a_refusal() {
    for name in ["mixed.pdf", "restricted.pdf", "report.docx", "sales.xlsx"] {
        let whole = bytes(name);
        let mut refusals = 0;
        for at in (8..whole.len()).step_by(whole.len() / 25) {
            let mut changed = whole.clone();
            changed[at] ^= 0x55;
            for damaged in [changed, whole[..at].to_vec()] {
                match text_of(name, damaged).await {
                    Ok(text) => assert!(!text.is_empty(), "{name} at {at}"),
                    Err(_) => refusals += 1,
                }
            }
        }
        assert!(refusals > 0, "{name}");
    }
}

#[tokio::test]
async fn a_very_long_document_is_cut_in_lines_that_can_be_read() {
    let long = docx(&format!("<p><r><t>{}</t></r></p>", "字".repeat(3 << 20)));
    let text = text_of("long.docx", long).await.unwrap();
    assert!(text.len() < 9 << 20 && text.ends_with("too long to read further.]\n"));
    assert!(text.lines().all(|line| line.len() < 8_000));
}
