//! `web_search`, against each service's format.

use convene_agent::Runner;
use convene_builtin::{BuiltIn, BuiltInRunner};
use convene_protocol::{Access, Action, ModelError, SearchService::*, Secret};
use convene_tools::SearchClient;
use convene_translations::words;
use serde_json::json;

use crate::{
    host::{TestHost, turn},
    server::{Response, Server},
    tools::calling,
};

/// What the model is told. The user is asked first.
async fn told(search: Option<SearchClient>, host: &TestHost) -> String {
    let model = calling(vec![("web_search", json!({"query": "a & b"}))]).await;
    let mut turn = turn(&model.url());
    turn.permissions.web = Access::Ask;
    let shared = BuiltIn::new(words);
    let runner = BuiltInRunner::new(&shared, search.map(Ok), Vec::new());
    runner.take_turn(&turn, host).await.expect("it succeeds");
    model.calls()[1].tool_results.concat()
}

#[tokio::test]
async fn each_service_is_asked_in_its_own_way() {
    let plain = json!({"results": [{"title": "T", "url": "https://a.test", "content": "C"}]});
    let brave =
        json!({"web": {"results": [{"title": "T", "url": "https://a.test", "description": "C"}]}});
    let (bearer, token) = (("authorization", "Bearer k"), ("x-subscription-token", "k"));
    for (service, typed, answer, path, (header, key)) in [
        (
            Searxng,
            "/",
            &plain,
            "/search?q=a+%26+b&format=json",
            bearer,
        ),
        (
            Brave,
            "/res/v1",
            &brave,
            "/res/v1/web/search?q=a+%26+b&text_decorations=false",
            token,
        ),
        (Tavily, "/search", &plain, "/search", bearer),
    ] {
        let server = Server::in_order([Response::json(200, answer.clone())]).await;
        let mut search = SearchClient::at(service, &(server.url() + typed)).unwrap();
        search.key = Some(Secret::new("k"));
        let host = TestHost::default();
        assert_eq!(told(Some(search), &host).await, "T\nhttps://a.test\nC");
        let request = server.requests().remove(0);
        assert_eq!((&*request.path, request.header(header)), (path, Some(key)));
        assert_eq!(request.body["query"] == "a & b", service == Tavily);
        assert!(
            matches!(&host.state().asked[0].1, Action::Fetch { url } if url.ends_with("a & b"))
        );
    }
}

#[tokio::test]
async fn nothing_is_sent_without_a_service_or_the_users_leave() {
    let host = TestHost::default();
    assert!(told(None, &host).await.starts_with("No search service"));
    assert!(host.state().asked.is_empty());

    let (server, host) = (
        Server::in_order([Response::hang_up()]).await,
        TestHost::default(),
    );
    host.state().denies = true;
    assert!(
        told(SearchClient::at(Searxng, &server.url()), &host)
            .await
            .contains("did not allow")
    );
    assert!(server.requests().is_empty());
}

#[tokio::test]
async fn a_searxng_without_json_names_the_setting() {
    let server = Server::in_order([Response::new(403, &[], "Forbidden")]).await;
    let error = SearchClient::at(Searxng, &server.url())
        .unwrap()
        .find("a")
        .await
        .err();
    assert!(
        matches!(error, Some(ModelError::WrongService { cause, .. }) if cause.contains("search.formats"))
    );
}
