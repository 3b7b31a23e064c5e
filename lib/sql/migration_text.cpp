#include "lib/sql/migration_text.h"

#include "formats/base/error.h"
#include "formats/storage/file.h"
#include "lib/sql/lexer.h"
#include "lib/sql/query_text.h"

#include <algorithm>
#include <span>
#include <tuple>

namespace parts {
namespace {

/// A backslash can stand outside quotes only where a client has escaped the whole statement.
bool is_escaped_by_client(std::string_view text) {
    Lexer lexer(text);
    for (Token token = lexer.next(); token.kind != TokenKind::end; token = lexer.next())
        if (token.text == "\\")
            return true;
    return false;
}

/// Each line is one statement in TabSeparated form.
std::string without_client_escapes(std::string_view text) {
    constexpr std::string_view letters = "ntrbf0";
    constexpr std::string_view bytes("\n\t\r\b\f\0", letters.size());
    std::string out;
    for (size_t i = 0; i < text.size(); ++i) {
        if (text[i] != '\\' || i + 1 == text.size()) {
            out += text[i] == '\n' ? ';' : text[i];
            continue;
        }
        const size_t letter = letters.find(text[++i]);
        out += letter == std::string_view::npos ? text[i] : bytes[letter];
    }
    return out;
}

enum class Marker : uint8_t { none, up, down, separator };

Marker marker_in(std::string_view comment) {
    constexpr std::pair<std::string_view, Marker> markers[] = {
        {"migrate:up", Marker::up},
        {"migrate:down", Marker::down}, // dbmate
        {"+gooseup", Marker::up},
        {"+goosedown", Marker::down},
        {"+goosestatementend", Marker::separator},
        {"+migrateup", Marker::up},
        {"+migratedown", Marker::down},
        {"+migratestatementend", Marker::separator},
        {"migration:split", Marker::separator},
    };
    std::string words = to_lower_ascii(comment_text(comment));
    std::erase_if(words, [](char c) { return c == ' ' || c == '\t'; });
    const auto* found =
        std::ranges::find_if(markers, [&](const auto& marker) { return words.starts_with(marker.first); });
    return found == std::end(markers) ? Marker::none : found->second;
}

/// What is left keeps its line and column. A marker also ends the statement before it.
std::string without_down_sections(std::string_view text) {
    std::string up(text);
    bool is_down = false;
    Lexer lexer(text);
    for (Token token = lexer.next(); token.kind != TokenKind::end; token = lexer.next()) {
        const Marker marker = token.text.starts_with("--") ? marker_in(token.text) : Marker::none;
        is_down = marker == Marker::down || (is_down && marker != Marker::up);
        if (marker == Marker::none && !is_down)
            continue;
        for (char& c : std::span(up).subspan(token.offset, token.text.size()))
            c = c == '\n' ? c : ' ';
        up[token.offset] = ';';
    }
    return up;
}

constexpr std::string_view digit_characters = "0123456789";

/// Flyway's `V1.2__name.sql`, where the letter says what kind of migration it is.
bool is_flyway_name(std::string_view name, char letter) {
    return name.starts_with(letter) && name.find_first_of(digit_characters) == 1 &&
           name.find("__") != std::string_view::npos;
}

bool is_versioned(const std::string& path) {
    const std::string name = base_name(path);
    return name.find_first_of(digit_characters) == 0 || is_flyway_name(name, 'V') || name.starts_with("R__");
}

bool undoes_migration(const std::string& path) {
    const std::string name = to_lower_ascii(base_name(path));
    return name == "down.sql" || name.ends_with(".down.sql") || is_flyway_name(base_name(path), 'U');
}

/// `name` with each number led by its length, so that text order puts 2 before 10.
std::string natural_key(std::string_view name) {
    std::string key;
    while (!name.empty()) {
        const size_t digits = std::min(name.find_first_not_of(digit_characters), name.size());
        const std::string_view number = name.substr(0, digits).substr(std::min(name.find_first_not_of('0'), digits));
        key += digits == 0 ? std::string(1, name.front())
                           : std::string{'0', static_cast<char>(number.size())}.append(number);
        name.remove_prefix(std::max<size_t>(digits, 1));
    }
    return key;
}

/// Flyway goes by the version alone, in whichever folder a file lies, and runs its repeatable migrations last.
std::tuple<bool, std::string, std::string> order_of(const std::string& path) {
    const std::string name = base_name(path);
    if (!is_flyway_name(name, 'V'))
        return {name.starts_with("R__"), natural_key(path), path};
    std::string version = name.substr(0, name.find("__"));
    std::ranges::replace(version, '_', '.');
    return {false, '\xFF' + natural_key(version), path};
}

void add_files_below(const std::string& folder, size_t depth, std::vector<std::string>& files) {
    constexpr size_t deepest_folder = 32;
    if (depth > deepest_folder)
        throw Error::usage("the folders nest more than 32 deep", "check them for a circle of links").in(folder);
    for (const DirectoryEntry& entry : list_directory(folder)) {
        const std::string path = folder + (folder.ends_with('/') ? "" : "/") + entry.name;
        if (entry.name.starts_with('.'))
            continue;
        if (entry.is_directory)
            add_files_below(path, depth + 1, files);
        else if (to_lower_ascii(entry.name).ends_with(".sql"))
            files.push_back(path);
    }
}

} // namespace

std::vector<ScriptStatement> up_statements(std::string_view text) {
    const std::string up = without_down_sections(text);
    return split_script(is_escaped_by_client(up) ? without_client_escapes(up) : up);
}

std::vector<std::string> sql_files(const std::vector<std::string>& paths, bool are_migrations) {
    std::vector<std::string> files;
    for (auto path = paths.begin(); path != paths.end();) {
        const size_t first = files.size();
        const auto is_sibling = [&](const std::string& other) {
            return (is_versioned(other) || undoes_migration(other)) && parent_path(other) == parent_path(*path) &&
                   !is_directory(other);
        };
        const auto next = is_sibling(*path) ? std::find_if_not(path, paths.end(), is_sibling) : path + 1;
        if (is_directory(*path))
            add_files_below(*path, 0, files);
        else
            files.insert(files.end(), path, next);
        if (files.size() == first)
            throw Error::usage("the folder holds no .sql file", "check the path").in(*path);
        std::ranges::sort(std::span(files).subspan(first), {}, order_of);
        path = next;
    }
    if (are_migrations)
        std::erase_if(files, undoes_migration);
    return files;
}

} // namespace parts
