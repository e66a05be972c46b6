//! Finds the `__device__` and `__constant__` variables that a source defines.

use super::binding::declarations::{Declaration, Scope, declarations};

const SPACES: [&str; 3] = ["__device__", "__constant__", "__managed__"];
/// Stands in for an unnamed namespace, whose variables would have no symbol.
const UNNAMED: &str = "ks_";

/// A variable at namespace scope.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Global {
    /// Its name, with any namespaces.
    pub name: String,
    /// Its name in compiled code.
    pub symbol: String,
    /// Whether its declaration says `const`. A macro or a `typedef` may hide that.
    pub is_const: bool,
}

/// Lists the variables in `source`, and gives them symbols by dropping their `static`.
pub(crate) fn expose(source: &mut String) -> Vec<Global> {
    let (mut variables, mut edits) = (Vec::new(), Vec::new());
    for declaration in declarations(source).iter().filter(|it| is_device_variable(it)) {
        variables.extend(declaration.variable_names().map(|name| describe(declaration, name)));
        if let Some(keyword) = declaration.find("static") {
            edits.push((keyword.start, keyword.end(), " ".repeat(keyword.text.len())));
        }
        for scope in &declaration.scopes {
            if let Scope::Unnamed(start) = *scope {
                edits.push((
                    start,
                    start + "namespace".len(),
                    format!("inline namespace {UNNAMED}"),
                ));
            }
        }
    }
    edits.sort();
    edits.dedup();
    edits.iter().rev().for_each(|(start, end, text)| source.replace_range(*start..*end, text));
    variables
}

fn is_device_variable(declaration: &Declaration) -> bool {
    let has = |word| declaration.find(word).is_some();
    SPACES.into_iter().any(has)
        && !has("template")
        && !has("__shared__")
        && !declaration.is_function()
}

fn describe(declaration: &Declaration, name: &str) -> Global {
    let Declaration { scopes, outline, .. } = declaration;
    let head = outline.split(|token| token.text == "=").next().unwrap_or_default();
    let mut after_star = head.iter().rev().take_while(|token| token.text != "*");
    let is_const = after_star.any(|token| matches!(token.text, "const" | "constexpr"));
    let is_c = declaration.find("\"C\"").is_some() || matches!(scopes.last(), Some(Scope::ExternC));

    let (mut path, mut mangled) = (String::new(), String::new());
    for scope in scopes {
        let inner = match scope {
            Scope::Named(name) => {
                path += &format!("{name}::");
                name
            }
            Scope::Unnamed(_) => UNNAMED,
            Scope::ExternC => continue,
        };
        mangled.extend(inner.split("::").map(|part| format!("{}{part}", part.len())));
    }
    let symbol = match is_c || mangled.is_empty() {
        true => name.to_owned(),
        false => format!("_ZN{mangled}{}{name}E", name.len()),
    };
    Global { name: path + name, symbol, is_const }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_variables_and_nothing_else() {
        let mut source = String::from(
            r#"
            #define X __device__ int no;
            // __device__ int no;
            __device__ int declared(int);
            template <int N = 2> __device__ int twice() { __shared__ int no; return N; }
            struct S { __device__ S() {} int no; };
            __device__ S& operator+=(S& a, S b) { return a; }
            static __constant__ __align__(16) float a[sizeof(S)] = {1, 2}, b = f(1, 2);
            namespace x::y { __device__ Pair<int, int> c{1, 2}; extern "C" { __device__ int d; } }
            namespace { __device__ const float* e; }
            MAKE_KERNEL(float)
            __device__ const int f = 1;"#,
        );
        let found = expose(&mut source);
        let found: Vec<_> = found.iter().map(|it| (&*it.name, &*it.symbol, it.is_const)).collect();
        let expected = [
            ("a", "a", false),
            ("b", "b", false),
            ("x::y::c", "_ZN1x1y1cE", false),
            ("x::y::d", "d", false),
            ("e", "_ZN3ks_1eE", false),
            ("f", "f", true),
        ];
        assert_eq!(found, expected);
        assert!(!source.contains("static") && source.contains("inline namespace ks_ {"));
    }
}
