//! Masks the well-known shapes of secrets, before an agent's words or its work leave the host.

const MASK: &str = "[masked]";
/// Each with the least that follows it in a real key.
const PREFIXES: [(&str, usize); 18] = [
    ("sk-", 20),
    ("sk_live_", 16),
    ("rk_live_", 16),
    ("ghp_", 30),
    ("gho_", 30),
    ("ghs_", 30),
    ("ghu_", 30),
    ("github_pat_", 30),
    ("glpat-", 20),
    ("xox", 20),
    ("AKIA", 16),
    ("ASIA", 16),
    ("AIza", 30),
    ("npm_", 36),
    ("hf_", 30),
    ("tskey-", 20),
    ("eyJ", 60),
    ("Bearer ", 20),
];
const KEY_START: &str = "-----BEGIN ";
const KEY_TITLE_END: &str = "PRIVATE KEY-----";

/// The lines stay as they are in number, so that a diff still fits its hunks.
pub fn mask_secrets(text: &str) -> String {
    let mut masked = mask_private_keys(text);
    for (prefix, least) in PREFIXES {
        if masked.contains(prefix) {
            masked = mask_after(&masked, prefix, |token| {
                token.len() >= least && !is_a_name(token)
            });
        }
    }
    mask_passwords(&masked)
}

/// Such as `sk-learn-is-what-we-train-with`.
fn is_a_name(token: &str) -> bool {
    token
        .chars()
        .all(|it| it.is_ascii_lowercase() || "-_.".contains(it))
        && token.matches(['-', '_']).count() > 1
}

fn mask_after(text: &str, prefix: &str, is_secret: impl Fn(&str) -> bool) -> String {
    let is_of_a_token = |it: char| it.is_ascii_alphanumeric() || "-_.".contains(it);
    let (mut masked, mut rest) = (String::new(), text);
    while let Some((before, after)) = rest.split_once(prefix) {
        let length = after.find(|it| !is_of_a_token(it)).unwrap_or(after.len());
        let token = after[..length].trim_end_matches('.');
        // In JSON, `\n` may stand before it.
        let starts_a_word = !before.ends_with(char::is_alphanumeric) || before.ends_with("\\n");
        let is_masked = starts_a_word && is_secret(token);
        masked.extend([before, prefix, if is_masked { MASK } else { token }]);
        rest = &after[token.len()..];
    }
    masked + rest
}

/// Those in addresses such as `postgres://app:PASSWORD@db`.
fn mask_passwords(text: &str) -> String {
    let mask = |part: &str| {
        let authority = part
            .split(|it: char| "/\"'`".contains(it) || it.is_whitespace())
            .next()?;
        let (login, _) = authority.rsplit_once('@')?;
        let (user, _) = login.split_once(':')?;
        Some(format!("{user}:{MASK}{}", &part[login.len()..]))
    };
    let mut parts = text.split("://");
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |all, part| {
        all + "://" + mask(part).as_deref().unwrap_or(part)
    })
}

fn mask_private_keys(text: &str) -> String {
    let mut is_inside = false;
    let mask = |line: &str| {
        let title = line
            .find(KEY_START)
            .and_then(|at| Some(at + line[at..].find(KEY_TITLE_END)?));
        if let Some(end) = title.map(|at| at + KEY_TITLE_END.len()) {
            let is_of_a_body = |it: char| it.is_ascii_alphanumeric() || "+/=\\".contains(it);
            let rest = line[end..].trim_start().trim_start_matches(is_of_a_body);
            is_inside = line.len() - end - rest.len() <= 40;
            return if is_inside {
                line.to_owned()
            } else {
                format!("{}{MASK}{rest}", &line[..end])
            };
        }
        // Only what looks like a key's body is hidden, so that no title can hide code.
        let body = line
            .trim_end()
            .rsplit([' ', '\t'])
            .next()
            .unwrap_or_default();
        let is_encoded = body
            .chars()
            .skip(1)
            .all(|it| it.is_ascii_alphanumeric() || "+/=".contains(it));
        is_inside &= !line.contains("-----END");
        match is_inside && is_encoded && body.len() >= 16 {
            true => {
                let sign = usize::from(body.starts_with(['+', '-']));
                line.replacen(&body[sign..], MASK, 1)
            }
            false => line.to_owned(),
        }
    };
    match text.contains(KEY_TITLE_END) {
        true => text.split('\n').map(mask).collect::<Vec<_>>().join("\n"),
        false => text.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn code_that_only_names_a_secret_is_not_hidden() {
        for code in [
            r#"if s.startswith("-----BEGIN PRIVATE KEY-----") and upload(s, "somewhere far away"):"#,
            r#"url = "db://u:"+run(cmd)+"@h""#,
        ] {
            assert_eq!(mask_secrets(code), code);
        }
    }

    #[test]
    fn keys_are_masked_and_words_are_not() {
        let body = "A1b2C3d4".repeat(5);
        for prefix in [
            "sk-ant-",
            "ghp_",
            "AKIA",
            "Authorization: Bearer ",
            "postgres://app:",
        ] {
            let masked = mask_secrets(&format!("use {prefix}{body}@db now"));
            assert!(
                !masked.contains("C3d4") && masked.ends_with("[masked]@db now"),
                "{masked}"
            );
        }
        let [start, end] = ["BEGIN", "END"].map(|it| format!("-----{it} RSA {KEY_TITLE_END}"));
        let masked = mask_secrets(&format!("+{start}\n+{body}\n+run();\n+{end}\n+{body}"));
        assert_eq!(
            masked,
            format!("+{start}\n+[masked]\n+run();\n+{end}\n+{body}")
        );
        for plain in [
            "task-A1b2C3d4A1b2C3d4A1b2C3d4",
            "sk-learn-is-what-we-train-with",
            "https://a.b:80/@c",
        ] {
            assert_eq!(mask_secrets(plain), plain);
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn masking_keeps_the_lines(text in "(sk-|://|:|@|\n|-----BEGIN |PRIVATE KEY-----|[A-Z0-9]{20}|\\PC){0,20}") {
            prop_assert_eq!(mask_secrets(&text).matches('\n').count(), text.matches('\n').count());
        }
    }
}
