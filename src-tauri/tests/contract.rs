//! The page makes its calls from the protocol's table, and Tauri answers those of the tauri-specta
//! collection. Nothing but this test makes the two agree.

use std::{collections::BTreeMap, io, path::Path};

use convene_protocol::{
    Error, Update,
    command::{self, Command, Visitor},
};
use specta::{Type, Types, datatype::DataType};
use tauri::ipc::Channel;
use tauri_specta::{BuilderConfiguration, LanguageExt};

#[derive(Debug, PartialEq)]
struct Signature {
    arguments: Vec<(String, DataType)>,
    reply: Option<DataType>,
}

#[derive(Default)]
struct Signatures {
    types: Types,
    by_name: BTreeMap<String, Signature>,
}

impl Visitor for Signatures {
    fn visit<C: Command>(&mut self) {
        let signature = Signature {
            arguments: vec![("request".into(), C::definition(&mut self.types))],
            reply: Some(<Result<C::Reply, Error>>::definition(&mut self.types)),
        };
        self.by_name.insert(C::NAME.into(), signature);
    }
}

impl LanguageExt for &mut Signatures {
    type Error = io::Error;

    fn export(self, collection: &BuilderConfiguration, _: &Path) -> io::Result<()> {
        for function in &collection.commands {
            let arguments = function.args().iter();
            let signature = Signature {
                arguments: arguments
                    .map(|(name, kind)| (name.to_string(), kind.clone()))
                    .collect(),
                reply: function.result().cloned(),
            };
            self.by_name.insert(function.name().into(), signature);
        }
        Ok(())
    }
}

#[test]
fn the_window_answers_exactly_the_calls_that_the_page_can_make() {
    let mut page = Signatures::default();
    command::visit_all(&mut page);
    let subscribe = Signature {
        arguments: vec![
            ("cursor".into(), <Option<u64>>::definition(&mut page.types)),
            (
                "channel".into(),
                <Channel<Vec<Update>>>::definition(&mut page.types),
            ),
        ],
        reply: None,
    };
    page.by_name.insert(command::SUBSCRIBE.into(), subscribe);

    let mut window = Signatures::default();
    convene_desktop::collection()
        .export(&mut window, "")
        .unwrap();

    for name in page.by_name.keys().chain(window.by_name.keys()) {
        assert_eq!(page.by_name.get(name), window.by_name.get(name), "{name}");
    }
}
