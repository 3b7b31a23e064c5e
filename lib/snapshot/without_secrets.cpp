#include "lib/snapshot/without_secrets.h"

#include "lib/sql/token_cursor.h"

#include <algorithm>
#include <cctype>

namespace parts {
namespace {

bool stays_inside_server(const std::string& engine) {
    constexpr std::string_view engines[] = {"Distributed", "Merge", "Buffer", "Alias", "Memory", "Null", "Join", "Set"};
    return engine.ends_with("MergeTree") || std::ranges::count(engines, engine) != 0;
}

/// Moves past the name of a table function or of `disk`, if its arguments follow.
bool accept_outside_call(TokenCursor& in, const std::set<std::string>& views) {
    if (in.at("disk (") || in.at("SOURCE ("))
        return !in.take().text.empty();
    const bool follows_keyword = in.at("FROM") || in.at("JOIN") || in.at("AS");
    if (!follows_keyword || !in.at_name(1) || !in.at("(", 2) || in.at("SELECT", 1) || in.at("WITH", 1) ||
        in.at("view", 1))
        return false;
    const bool is_after_as = in.at("AS");
    in.take();
    const bool is_type = is_after_as && std::isupper(static_cast<unsigned char>(in.peek().text.front())) != 0;
    return !views.contains(in.take_name()) && !is_type;
}

} // namespace

std::string without_secrets(std::string_view definition, const std::set<std::string>& views) {
    std::string out;
    size_t copied = 0;
    const auto take_emptied = [&](TokenCursor& in) {
        const Token token = in.take();
        if (token.kind == TokenKind::string) {
            out.append(definition.substr(copied, token.offset - copied)).append("''");
            copied = token.offset + token.text.size();
        }
        return token.text;
    };
    for (TokenCursor in(definition); !in.at_end();) {
        if (in.at("ENGINE =") && in.at_name(2) && in.accept("ENGINE =")) {
            for (const bool is_inside = stays_inside_server(in.take_name()); !is_inside && !in.at_end() && !in.at(";");)
                take_emptied(in);
        } else if (accept_outside_call(in, views)) {
            for (size_t open = in.accept("(") ? 1 : 0; open != 0 && !in.at_end();) {
                const std::string_view text = take_emptied(in);
                open = text == "(" ? open + 1 : text == ")" ? open - 1 : open;
            }
        } else {
            in.take();
        }
    }
    return out.append(definition.substr(copied));
}

} // namespace parts
