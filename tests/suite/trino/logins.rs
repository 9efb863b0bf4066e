//! TLS, passwords and tokens, against the real coordinator.

use super::schema;
use crate::support::{Cluster, Outcome, process};

#[test]
#[ignore = "needs Trino"]
fn a_password_or_a_token_logs_in_over_tls_and_is_never_printed() {
    let (_db, _hold) = schema("");
    let cluster = Cluster::shared();
    let secret =
        |name| std::fs::read_to_string(cluster.credential(name)).unwrap().trim().to_owned();
    let (password, token) = (secret("password"), secret("token"));
    let run = |who: &str, (variable, value): (&str, &str), trusts: bool| {
        let url = format!("trinos://{who}127.0.0.1:{}/tpch/tiny", cluster.port + 1);
        let mut command = process();
        command.args([
            "measure",
            "--json",
            "--db",
            &url,
            "--from",
            "nation",
            "--where",
            "regionkey = 1",
        ]);
        command
            .env(variable, value)
            .envs(trusts.then(|| ("SSL_CERT_FILE", cluster.credential("certificate.pem"))));
        let outcome = Outcome::of(&mut command);
        assert!(!format!("{outcome:?}").contains(value), "{outcome:?}");
        outcome
    };
    for (who, login) in [("ann@", ("TRINO_PASSWORD", &*password)), ("", ("TRINO_TOKEN", &*token))] {
        let report = run(who, login, true).success().json();
        assert_eq!(
            (&report["joint"]["count"], &report["source"]["role"]),
            (&5.into(), &"ann".into())
        );
    }
    for (login, trusts, help) in [
        (("TRINO_PASSWORD", "not-the-password"), true, "TRINO_PASSWORD"),
        (("TRINO_TOKEN", "not.the.token"), true, "TRINO_TOKEN"),
        (("UNRELATED", "nothing-secret"), true, "To log in"),
        (("TRINO_PASSWORD", &*password), false, "SSL_CERT_FILE"),
    ] {
        let error = &run("ann@", login, trusts).exits(3).json()["error"];
        assert!(error["help"].as_str().unwrap().contains(help), "{error}");
    }
}
