//! Text that is not UTF-8. The files are made by `iconv`.

use std::fs;

use convene_documents::text_of;

use crate::{
    support::*,
    tools::{refused, tree},
};

/// What `iconv` calls it, what we do, a text, a word in that, and another word.
const SAMPLES: [[&str; 5]; 9] = [
    [
        "GBK",
        "GBK",
        "这是第三季度的销售报告，请核对数据。",
        "销售",
        "财务",
    ],
    [
        "GB18030",
        "GBK",
        "这是𠮷先生的销售报告，请核对数据。",
        "销售",
        "𠀀",
    ],
    [
        "BIG5",
        "Big5",
        "這是第三季的銷售報告，請核對資料。",
        "銷售",
        "財務",
    ],
    [
        "CP932",
        "Shift_JIS",
        "これは売上の表です。ご確認ください。",
        "売上",
        "能力",
    ],
    [
        "EUC-JP",
        "EUC-JP",
        "これは売上の表です。ご確認ください。",
        "売上",
        "能力",
    ],
    [
        "ISO-2022-JP",
        "ISO-2022-JP",
        "これは売上の表です。",
        "売上",
        "能力",
    ],
    [
        "EUC-KR",
        "EUC-KR",
        "이것은 분기 판매 보고서입니다.",
        "판매",
        "재무",
    ],
    [
        "CP1251",
        "windows-1251",
        "Это отчет о продажах за квартал.",
        "квартал",
        "год",
    ],
    ["UTF-16", "UTF-16LE", "这是销售报告。", "销售", "😀"],
];

#[tokio::test]
async fn each_is_read_searched_and_changed_in_its_own_encoding() {
    for [iconv, name, text, old, new] in SAMPLES {
        let encode =
            |text: &str| format!(r"printf 'one\r\n%s\r\n' '{text}' | iconv -f UTF-8 -t {iconv}");
        let (_site, tree) = tree(&format!("{} > a.txt", encode(text))).await;
        let holds = |text: &str| sh(tree.path(), &format!("{} | cmp - a.txt", encode(text)));
        let bytes = fs::read(tree.path().join("a.txt")).unwrap();
        assert_eq!(
            text_of("a.txt", bytes).await,
            Ok(format!("one\r\n{text}\r\n"))
        );
        let read = tree.read("a.txt", None, None).await;
        assert_eq!(read, Ok(format!("one\r\n{text}\r\n[Read as {name}.]")));
        assert_eq!(tree.find(old, None).await, Ok(format!("a.txt:2:{text}")));

        tree.edit("a.txt", old, new, &anywhere).await.unwrap();
        holds(&text.replace(old, new));
        let whole = format!("one\n{text}\n");
        tree.write_file("a.txt", &whole, &anywhere).await.unwrap();
        holds(text);
    }
}

#[tokio::test]
async fn an_edit_that_would_lose_something_changes_nothing() {
    let (_site, tree) = tree(
        r"echo 'これは売上の表です。ご確認ください。' | iconv -f UTF-8 -t CP932 > japanese
          echo 'a 你好' | iconv -f UTF-8 -t GBK > short; printf '\357\273\277a 这是销售报告\377\n' > stray",
    )
    .await;
    let before = sh(tree.path(), "cksum *");
    for (path, old, new, reason) in [
        ("japanese", "表", "销", "no '销'"),
        ("japanese", "表", "¥", "no '¥'"),
        ("short", "a", "世界", "too little text"),
        ("stray", "a", "b", "not sound"),
    ] {
        refused(tree.edit(path, old, new, &anywhere).await, reason);
    }
    assert_eq!(sh(tree.path(), "cksum *"), before);

    let stray = tree.read("stray", None, None).await;
    assert_eq!(stray.unwrap(), "\u{feff}a 这是销售报告\u{fffd}\n");
    tree.edit("short", "a", "b", &anywhere).await.unwrap();
    assert_eq!(sh(tree.path(), "iconv -f GBK -t UTF-8 short"), "b 你好\n");
    let report = tree.write_file("japanese", "销", &anywhere).await.unwrap();
    assert!(report.contains("now in UTF-8"), "{report}");
    assert_eq!(read(tree.path(), "japanese"), "销");
}

#[tokio::test]
async fn a_commands_output_and_a_diff_read_as_the_file_does() {
    for [iconv, _, text, old, new] in [SAMPLES[0], SAMPLES[3]] {
        let site = Site::new(&format!("echo '{text}' | iconv -f UTF-8 -t {iconv} > a"));
        let (project, base, tree) = site.worktree(&Default::default()).await;
        assert_eq!(output(&tree, "cat a").await, format!("{text}\n"));

        tree.edit("a", old, new, &anywhere).await.unwrap();
        let (head, edited) = (tree.commit(&base).await.unwrap(), text.replace(old, new));
        let diff = project.diff(&base, &head, "a", None).await.unwrap();
        let lines = diff.hunks[0].lines.iter().map(|it| &*it.text);
        assert_eq!(Vec::from_iter(lines), [text, &edited]);
        let redactor = Default::default();
        let patch = project.patch(&base, &head, 1000, &redactor).await.unwrap();
        assert!(patch.ends_with(&format!("-{text}\n+{edited}\n")), "{patch}");
    }
}

#[tokio::test]
async fn output_that_is_cut_within_a_character_is_still_utf_8() {
    let (_site, tree) = tree("").await;
    for pad in ["", "a", "aa"] {
        let print = format!("printf '{pad}'; yes 销售 | head -20000 | tr -d '\\n'; printf '{pad}'");
        let shown = output(&tree, &print).await;
        let others = shown.replace(['销', '售'], "");
        assert!(others.len() < 50, "{others}");
    }
}
