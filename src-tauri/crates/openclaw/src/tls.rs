//! Whom to trust at a `wss://` address: the system's authorities, or one certificate that the user
//! has named, since a gateway signs its own unless it is given another.

use std::{
    fmt,
    sync::{Arc, OnceLock},
};

use convene_protocol::{GatewayError, Result};
use rustls::{
    CertificateError, ClientConfig, DigitallySignedStruct, SignatureScheme,
    client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier},
    crypto::{self, CryptoProvider},
    pki_types::{CertificateDer, ServerName, UnixTime},
};

/// The SHA-256 of a certificate.
#[derive(Clone, Debug, PartialEq)]
pub struct Fingerprint(String);

impl Fingerprint {
    /// Reads a fingerprint as OpenClaw, OpenSSL or a browser prints it.
    pub fn parse(typed: &str) -> Result<Self> {
        let typed = typed.trim().to_ascii_lowercase();
        let value = typed.rsplit('=').next().unwrap_or_default();
        let value = value.trim_start_matches("sha256");
        let digits = value.replace([':', ' '], "");
        match digits.len() == 64 && digits.bytes().all(|digit| digit.is_ascii_hexdigit()) {
            true => Ok(Self(digits)),
            false => Err(GatewayError::BadFingerprint.into()),
        }
    }

    pub(crate) fn of(certificate: &CertificateDer) -> Self {
        Self(crate::sha256(certificate))
    }
}

impl fmt::Display for Fingerprint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// Decides whether one connection's certificate is trusted.
#[derive(Debug)]
pub struct Trust {
    pinned: Option<Fingerprint>,
    provider: Arc<CryptoProvider>,
    refused: OnceLock<Fingerprint>,
}

impl Trust {
    pub fn new(pinned: Option<Fingerprint>) -> Arc<Self> {
        #[expect(
            deprecated,
            reason = "ring lacks post-quantum key exchange, but needs no more than a C compiler"
        )]
        let provider = Arc::new(crypto::ring::default_provider());
        Arc::new(Self {
            pinned,
            provider,
            refused: OnceLock::new(),
        })
    }

    pub fn config(self: &Arc<Self>) -> Result<ClientConfig, rustls::Error> {
        Ok(ClientConfig::builder_with_provider(self.provider.clone())
            .with_safe_default_protocol_versions()?
            .dangerous()
            .with_custom_certificate_verifier(self.clone())
            .with_no_client_auth())
    }

    /// The certificate that the server showed, if it was not trusted.
    pub fn refused(&self) -> Option<&Fingerprint> {
        self.refused.get()
    }
}

impl ServerCertVerifier for Trust {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        chain: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        let shown = Fingerprint::of(certificate);
        let verdict = match &self.pinned {
            Some(pinned) if *pinned == shown => Ok(ServerCertVerified::assertion()),
            Some(_) => Err(CertificateError::ApplicationVerificationFailure.into()),
            None => rustls_platform_verifier::Verifier::new(self.provider.clone())
                .and_then(|system| system.verify_server_cert(certificate, chain, name, ocsp, now)),
        };
        if verdict.is_err() {
            self.refused.get_or_init(|| shown);
        }
        verdict
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        let algorithms = &self.provider.signature_verification_algorithms;
        crypto::verify_tls12_signature(message, certificate, signed, algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        let algorithms = &self.provider.signature_verification_algorithms;
        crypto::verify_tls13_signature(message, certificate, signed, algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        let algorithms = &self.provider.signature_verification_algorithms;
        algorithms.supported_schemes()
    }
}
