//! The account to use with a registry: abismith's own variables, or else Docker's login.

use std::path::PathBuf;

use abismith_common::{Error, Result};
use docker_credential::{CredentialRetrievalError as Failure, DockerCredential};
use oci_client::secrets::RegistryAuth;

use crate::util::catalog::Location;
use crate::util::environment::variable;

pub(super) const VARIABLES: [&str; 2] = ["ABISMITH_OCI_USERNAME", "ABISMITH_OCI_PASSWORD"];
/// Azure's registries, which give out identity tokens, take one as the password of this user.
const TOKEN_USER: &str = "00000000-0000-0000-0000-000000000000";

pub(super) struct Login {
    pub(super) auth: RegistryAuth,
    /// Whether it is Docker's, which the user did not choose for this command, and which may have expired.
    pub(super) is_dockers: bool,
    /// What to say when the registry refuses access.
    pub(super) advice: String,
}

impl Login {
    /// `server` is where the requests for `host` go. They differ for Docker's own registry.
    pub(super) fn find(host: &str, server: &str) -> Result<Self> {
        let both = VARIABLES.join(" and ");
        let advice = format!("set {both} to an account that has it, or run `docker login {host}`");
        let (auth, advice) = match VARIABLES.map(|name| variable(name)?.into_string().ok()) {
            [Some(user), Some(password)] => {
                (RegistryAuth::Basic(user, password), format!("set {both} to an account that has it"))
            }
            // A public registry needs no login, so a broken one matters only if access is refused.
            [None, None] => match docker_login(host, server) {
                Ok(Some(auth)) => (auth, format!("Docker's login was used: {advice} again")),
                Ok(None) => (RegistryAuth::Anonymous, advice),
                Err(why) => (RegistryAuth::Anonymous, format!("{why}, so no login was used: {advice}")),
            },
            _ => return Err(Error::input(format!("set both of {both}, or neither"))),
        };
        Ok(Self { is_dockers: auth != RegistryAuth::Anonymous && variable(VARIABLES[0]).is_none(), auth, advice })
    }
}

fn docker_login(host: &str, server: &str) -> Result<Option<RegistryAuth>> {
    let folder = variable("DOCKER_CONFIG").map(PathBuf::from).or_else(|| Some(dirs::home_dir()?.join(".docker")));
    let Some(path) = folder.map(|folder| folder.join("config.json")).filter(|path| path.exists()) else {
        return Ok(None);
    };
    let config = Location::Disk(path.clone()).secret_document()?;
    let find = |key: &str| docker_credential::get_credential_from_reader(config.text().as_bytes(), key);
    // Docker keeps the login to its own registry under an address of the first protocol.
    let found =
        find(host).or_else(|error| if host == server { Err(error) } else { find(&format!("https://{server}/v1/")) });
    let cause = match found {
        Ok(DockerCredential::UsernamePassword(user, password)) => return Ok(Some(RegistryAuth::Basic(user, password))),
        Ok(DockerCredential::IdentityToken(token)) => return Ok(Some(RegistryAuth::Basic(TOKEN_USER.into(), token))),
        Err(Failure::NoCredentialConfigured) => return Ok(None),
        // What a helper prints may be a secret.
        Err(Failure::HelperFailure { helper, .. }) => format!("{helper} has no login for {host}, or failed"),
        Err(Failure::HelperCommunicationError) => "its credential helper cannot be run".to_owned(),
        Err(Failure::MalformedHelperResponse) => "its credential helper printed no login".to_owned(),
        Err(_) => "it is not as Docker writes it".to_owned(),
    };
    Err(Error::input(cause).context(path.display()))
}
