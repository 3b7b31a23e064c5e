#include "formats/base/quoting.h"
#include "formats/base/try_or.h"
#include "lib/check/part_checks.h"
#include "lib/expr/time_zone.h"

#include <algorithm>
#include <bit>

// No checksum covers columns.txt, and a flipped bit in a type can pass for a type of a newer server, or for another
// scale. The definition is the second witness: where the two differ in one bit, and no mutation explains it, one of
// them is damaged.

namespace parts {
namespace {

/// The position of the byte, if two texts differ in exactly one bit.
std::optional<size_t> flipped_byte(std::string_view a, std::string_view b) {
    const size_t at = std::ranges::mismatch(a, b).in1 - a.begin();
    const bool is_one_bit = a.size() == b.size() && at != a.size() &&
                            std::has_single_bit(static_cast<uint8_t>(a[at] ^ b[at])) &&
                            a.substr(at + 1) == b.substr(at + 1);
    return is_one_bit ? std::optional(at) : std::nullopt;
}

bool has_unknown_zone(const Type& type) {
    try {
        if (!type.timezone.empty())
            TimeZone::named(type.timezone);
    } catch (const Error&) {
        return true;
    }
    return std::ranges::any_of(type.children, [](const TypePtr& child) { return has_unknown_zone(*child); });
}

/// ALTER changes a time zone or an Enum's label in the definition alone.
bool is_within_quotes(std::string_view type, size_t position) {
    for (size_t at = type.find('\''); at < position; at = type.find('\'', at))
        if (unquote(type, at); at > position)
            return true;
    return false;
}

void report_flip(const DefinedPart& subject, std::string cause, std::string text, size_t position, char right,
                 bool is_certain) {
    const std::string path = subject.part.path_of("columns.txt");
    Finding finding{.kind = FindingKind::wrong_column_type, .file = "columns.txt", .offset = position};
    finding.cause = std::move(cause);
    finding.remedy = is_certain ? "correct that byte"
                                : "if a MODIFY COLUMN was cancelled, run it again; otherwise the file is damaged, so "
                                  "correct that byte while the server is stopped";
    text[position] = right;
    if (is_certain && subject.part.storage.is_local())
        finding.file_fault = {FileFault::Kind::wrong_content, path, std::move(text)};
    subject.log.add(std::move(finding));
}

} // namespace

bool check_column_types(const DefinedPart& subject) {
    constexpr std::string_view header = "columns format version: 1\n";
    const std::string text =
        try_or([&] { return subject.part.read_unlisted("columns.txt").value_or(""); }, std::string());
    if (const std::optional<size_t> at = flipped_byte(text.substr(0, header.size()), header)) {
        report_flip(subject, "one bit of its first line is flipped, so a server does not load the part", text, *at,
                    header[*at], true);
        return false;
    }
    size_t line = 0;
    for (size_t i = 0; i < subject.part.columns->size(); ++i) {
        const NameAndType& stored = (*subject.part.columns)[i];
        const ColumnDefinition* declared = subject.table.find_column(stored.name);
        const std::string start = '\n' + quote(stored.name, '`') + ' ';
        line = text.find(start, line);
        if (line == std::string::npos)
            break;
        line += start.size();
        const std::string spelling = text.substr(line, text.find('\n', line) - line);
        const std::optional<size_t> at =
            declared != nullptr ? flipped_byte(spelling, declared->type->name) : std::nullopt;
        if (!at)
            continue;
        const std::string& right = declared->type->name;
        const std::string cause = "column " + quote_name_if_needed(stored.name) + " is stored as " + spelling +
                                  " and declared as " + right + ", which differ in one bit";
        const bool is_unwritable = subject.part.columns->refusal(i) != nullptr || spelling != stored.type->name ||
                                   (has_unknown_zone(*stored.type) && !has_unknown_zone(*declared->type));
        if (declared->obstacle)
            subject.log.add({.kind = FindingKind::wrong_column_type,
                             .cause = cause + ", and the latter is no known type",
                             .remedy = "correct the table's definition"});
        else if (is_unwritable) {
            report_flip(subject, cause + ", and no server writes the former", text, line + *at, right[*at], true);
            return false;
        } else if (!subject.check_context.types_may_change && !is_within_quotes(right, *at))
            report_flip(subject, cause + ", so queries convert its values or fail", text, line + *at, right[*at],
                        false);
    }
    return true;
}

} // namespace parts
