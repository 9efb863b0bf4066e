//! Each `sslmode`, against servers with the certificates that people really make.

use std::process::Command;
use std::sync::Arc;

use super::{ME, connects, fails};
use crate::support::{Db, Engine, Folder, Outcome, Server};

/// Makes `NAME.crt` and `NAME.key` for two authorities, and for servers and a client.
const MAKE_CERTIFICATES: &str = "
    key='-nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256'
    self() { openssl req -x509 $key -subj /O=tests/CN=$2 -keyout $1.key -out $1.crt; }
    sign() {
        name=$1 subject=$2; shift 2
        openssl req $key -subj /CN=$subject -keyout $name.key |
            openssl x509 -req -CA root.crt -CAkey root.key -CAcreateserial -out $name.crt $@
    }
    echo subjectAltName=DNS:db.test >names
    self root root; self stranger stranger; self alone db.test
    sign named other.test -extfile names; sign bare db.test; sign client reader
    sign sha384 db.test -extfile names -sha384
    openssl genrsa -out rsa.key 2048; cp rsa.key pss.key
    rsa() { name=$1; shift; openssl req -x509 -subj /CN=db.test -key rsa.key -out $name.crt $@; }
    rsa rsa -sha512; rsa pss -sha384 -sigopt rsa_padding_mode:pss";

pub(super) struct Certificates(Folder);

impl Certificates {
    pub(super) fn new() -> Self {
        let folder = Folder::new();
        let mut shell = Command::new("sh");
        Outcome::of(shell.args(["-ec", MAKE_CERTIFICATES]).current_dir(folder.path())).success();
        Self(folder)
    }

    pub(super) fn path(&self, file: &str) -> String {
        self.0.path().join(file).display().to_string()
    }

    /// A server that presents the certificate `name`, and admits `reader` by `rule`.
    fn server(&self, name: &str, rule: &str) -> Arc<Server> {
        let folder = Folder::new();
        let read = |file: String| std::fs::read(self.path(&file)).unwrap();
        let files = [
            ("hba_file", format!("host all postgres all trust\n{rule}").into_bytes()),
            ("ssl_cert_file", read(format!("{name}.crt"))),
            ("ssl_key_file", read(format!("{name}.key"))),
            ("ssl_ca_file", read("root.crt".into())),
        ];
        let lines =
            files.map(|(key, bytes)| format!("{key} = '{}'\n", folder.write(key, bytes).display()));
        let server = Server::start(folder, &format!("ssl = on\n{}", lines.concat()));
        server.session().execute(ME);
        server
    }
}

/// The server under the name `host`, which is never looked up.
fn target(server: &Server, host: &str, more: &str) -> String {
    format!(
        "host={host} hostaddr=127.0.0.1 port={} dbname=postgres user=reader {more}",
        server.port()
    )
}

#[test]
fn each_mode_checks_what_it_checks_in_psql() {
    let certificates = Certificates::new();
    let server = certificates.server("named", "host all all all trust");
    let (root, stranger) = (certificates.path("root.crt"), certificates.path("stranger.crt"));
    let (ours, theirs) = ([("PGSSLROOTCERT", &*root)], [("PGSSLROOTCERT", &*stranger)]);
    let to = |host: &str, mode: &str| target(&server, host, &format!("sslmode={mode}"));

    connects(&to("db.test", "disable"), &[], "not encrypted");
    connects(&to("db.test", "allow"), &[], "not encrypted");
    connects(&target(&server, "db.test", ""), &[], "encrypted");
    connects(&to("db.test", "require"), &[], "encrypted");
    connects(&to("wrong.test", "verify-ca"), &ours, "encrypted");
    connects(&to("db.test", "verify-full"), &ours, "encrypted");
    fails(&to("wrong.test", "verify-full"), &ours, 3, "another host name");
    // The common name counts only where there is no alternative name.
    fails(&to("other.test", "verify-full"), &ours, 3, "another host name");
    fails(&to("db.test", "verify-full"), &[], 3, "root.crt");
    for mode in ["require", "verify-ca", "verify-full"] {
        fails(&to("db.test", mode), &theirs, 3, "not signed by a trusted authority");
    }

    let home = Folder::new();
    home.write(".postgresql/root.crt", std::fs::read(&root).unwrap());
    connects(
        &to("db.test", "verify-full"),
        &[("HOME", home.path().to_str().unwrap())],
        "encrypted",
    );

    // The system's authorities count when they are asked for, and only then.
    let system = ("SSL_CERT_FILE", &*root);
    connects(&target(&server, "db.test", "sslrootcert=system"), &[system], "encrypted");
    fails(
        &to("db.test", "verify-ca"),
        &[system, theirs[0]],
        3,
        "not signed by a trusted authority",
    );
}

#[test]
fn a_self_signed_certificate_can_be_its_own_root() {
    let certificates = Certificates::new();
    let server = certificates.server("alone", "hostssl all all all trust");
    let full = |host: &str, root: &str| {
        target(
            &server,
            host,
            &format!("sslmode=verify-full sslrootcert={}", certificates.path(root)),
        )
    };
    connects(&full("db.test", "alone.crt"), &[], "encrypted");
    fails(&full("wrong.test", "alone.crt"), &[], 3, "another host name");
    fails(&full("db.test", "root.crt"), &[], 3, "not signed by a trusted authority");

    connects(&target(&server, "db.test", "sslmode=allow"), &[], "encrypted");
    fails(&target(&server, "db.test", "sslmode=disable"), &[], 3, "pg_hba.conf");
}

#[test]
fn a_client_certificate_logs_in_and_old_certificates_still_encrypt() {
    let certificates = Certificates::new();
    let server = certificates.server("bare", "hostssl all all all cert");
    let (certificate, key) = (certificates.path("client.crt"), certificates.path("client.key"));
    let reader = target(&server, "db.test", &format!("sslcert={certificate} sslkey={key}"));
    connects(&reader, &[], "encrypted and who = 'reader'");
    connects(&server.url("postgres", "postgres"), &[], "encrypted");
    fails(&target(&server, "db.test", "sslmode=require"), &[], 3, "client certificate");
    fails(&format!("{reader} sslmode=require sslkey={certificate}"), &[], 3, "sslkey");
}

#[test]
fn a_login_is_bound_to_the_certificate_when_that_is_required() {
    const UNBOUND: &str = "no channel binding";
    let certificates = Certificates::new();
    for certificate in ["named", "sha384", "rsa", "pss"] {
        let rules = "host all plain all password\nhost all trusted all trust\n\
                     host all all all scram-sha-256";
        let server = certificates.server(certificate, rules);
        server.session().execute(
            "set password_encryption = 'scram-sha-256'; alter role reader password 'sécret';
             create role plain login password 'sécret'; create role trusted login",
        );
        let bound = |more: &str| {
            target(&server, "db.test", &format!("channel_binding=require password=sécret {more}"))
        };
        connects(&bound(""), &[], "encrypted and who = 'reader'");
        connects(&bound("sslmode=require"), &[], "encrypted");
        fails(&bound("password=guess"), &[], 3, "password authentication failed");
        for more in ["sslmode=disable", "user=plain", "user=trusted"] {
            fails(&bound(more), &[], 3, UNBOUND);
        }
        fails(
            &target(&server, "db.test", "user=trusted"),
            &[("PGCHANNELBINDING", "require")],
            3,
            UNBOUND,
        );
    }
}

#[test]
fn a_server_without_tls_is_refused_when_tls_is_required() {
    let db = Db::new(Engine::Postgres, ME);
    connects(&format!("{}?sslmode=prefer", db.url()), &[], "not encrypted");
    fails(&db.url(), &[("PGSSLMODE", "require")], 3, "does not offer TLS");
}
