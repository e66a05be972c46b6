//! Finds the name under which the crate being compiled knows the library.
//!
//! A derive cannot be handed `$crate`, and `proc-macro-crate` with its TOML parser would add 7% to
//! every user's clean build.

use std::path::Path;
use std::{env, fs};

const LIBRARY: &str = "kernelsmith";

pub fn find() -> String {
    if env::var("CARGO_PKG_NAME").is_ok_and(|name| name == LIBRARY || name == "kernelsmith-core") {
        return "kernelsmith_core".into();
    }
    let directory = env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default();
    let manifests = Path::new(&directory)
        .ancestors()
        .filter_map(|directory| fs::read_to_string(directory.join("Cargo.toml")).ok());
    renamed(&manifests.collect::<Vec<_>>()).unwrap_or_else(|| LIBRARY.into())
}

/// Looks in a package's manifest, and then in those above it, which may be its workspace's.
fn renamed(manifests: &[String]) -> Option<String> {
    let own = dependencies(manifests.first()?);
    let is_library = |dependency: &&Dependency| dependency.setting.contains("package=kernelsmith,");
    let inherits = |name: &str| {
        own.iter().any(|it| !it.shared && it.name == name && it.setting.contains("workspace=true,"))
    };
    let direct = own.iter().filter(is_library).find(|it| !it.shared).map(|it| it.name.clone());
    let inherited = || {
        let all: Vec<_> = manifests.iter().flat_map(|manifest| dependencies(manifest)).collect();
        let found = all.iter().filter(is_library).find(|it| it.shared && inherits(&it.name));
        found.map(|it| it.name.clone())
    };
    let name = direct.or_else(inherited)?.replace('-', "_");
    syn::parse_str::<syn::Ident>(&name).is_ok().then_some(name)
}

/// One line that says something about a dependency.
struct Dependency {
    name: String,
    /// Whether it is in `[workspace.dependencies]`.
    shared: bool,
    /// The rest of the line without spaces or quotes, and with a comma after every value.
    setting: String,
}

fn dependencies(manifest: &str) -> Vec<Dependency> {
    let mut found = Vec::new();
    let mut table = String::new();
    // The start of an inline table that goes on in the next line.
    let mut open = String::new();
    for line in manifest.lines() {
        let code = line.split('#').next().unwrap_or_default();
        let line = std::mem::take(&mut open) + &code.replace([' ', '\t', '"', '\''], "");
        if line.starts_with('[') {
            table = line.replace(['[', ']'], "");
        } else if line.matches('{').count() > line.matches('}').count() {
            open = line;
        } else if let Some((before, path)) = format!("{table}.{line}").split_once("dependencies.")
            && let Some((name, setting)) = path.split_once(['.', '='])
        {
            found.push(Dependency {
                name: name.into(),
                shared: before == "workspace.",
                setting: setting.replace('}', ",") + ",",
            });
        }
    }
    found
}

#[cfg(test)]
mod tests {
    fn renamed(manifests: &[&str]) -> Option<String> {
        super::renamed(&manifests.iter().map(|&text| text.into()).collect::<Vec<_>>())
    }

    #[test]
    fn every_spelling_of_a_rename_is_found() {
        for manifest in [
            "[dependencies]\nmy-gpu = { package = \"kernelsmith\", version = \"1\" }",
            "[dependencies]\r\n\"my-gpu\" = {path='..',package='kernelsmith'} # ours\r\n",
            "[dev-dependencies.my-gpu]\nversion = \"1\"\npackage = \"kernelsmith\"",
            "[target.'cfg(unix)'.dependencies]\nmy-gpu.package = \"kernelsmith\"",
            "[dependencies]\nmy-gpu = { features = [\n\"a\",\n], package = \"kernelsmith\" }",
        ] {
            assert_eq!(renamed(&[manifest]).as_deref(), Some("my_gpu"), "{manifest}");
        }
    }

    #[test]
    fn a_workspace_rename_counts_only_where_it_is_inherited() {
        let workspace = "[workspace.dependencies]\ngpu = { package = \"kernelsmith\" }";
        let heir = "[dependencies]\ngpu.workspace = true";
        assert_eq!(renamed(&[heir, workspace]).as_deref(), Some("gpu"));
        assert_eq!(renamed(&["[dependencies]\nkernelsmith = \"1\"", workspace]), None);
    }

    #[test]
    fn comments_and_similar_packages_are_no_renames() {
        let manifest = "[dependencies]\n# gpu = { package = \"kernelsmith\" }\n\
                        extra = { package = \"kernelsmith-extra\" }";
        assert_eq!(renamed(&[manifest]), None);
    }
}
