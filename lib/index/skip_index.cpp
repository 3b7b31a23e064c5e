#include "lib/index/skip_index.h"

#include "formats/base/quoting.h"
#include "formats/part/part.h"

#include <fmt/core.h>

namespace parts {

std::vector<ColumnPtr> SkipIndex::values(const Block& block) const {
    std::vector<ColumnPtr> values;
    values.reserve(definition_.key.size());
    for (const ExprPtr& expression : definition_.key.expressions)
        values.push_back(evaluate(*expression, block));
    return values;
}

std::string SkipIndex::stream_name(const DerivedOutput& output) const {
    const std::string plain = "skp_idx_" + definition_.name;
    const std::string escaped = "skp_idx_" + escape_for_file_name(definition_.name);
    // The server's configuration may state the setting, and it reads only its own spelling.
    for (size_t i = 0; i < output.like.size() && !output.settings.is_stated("escape_index_filenames"); ++i)
        if (const auto file = output.like[i]->find_skip_index(definition_.name))
            return file->starts_with(plain + '.') || file->starts_with(hashed_stream_name(plain)) ? plain : escaped;
    // One before 26.1 escapes nothing.
    const bool may_escape = output.settings.is_stated("escape_index_filenames") || is_of_recent_server(output.layout);
    return may_escape && output.settings.escape_index_filenames ? escaped : plain;
}

Error explained_index_error(Error error, const Part& part, const SkipIndexDefinition& index) {
    const std::string name = quote_name_if_needed(index.name);
    if (error.kind == ErrorKind::refused)
        error.cause = fmt::format("the content of index {}: {}", name, error.cause);
    // A disagreement with the rows has no remedy yet, and its cause no subject.
    if (error.kind != ErrorKind::damaged || !error.remedy.empty())
        return error;
    error.cause = fmt::format("index {} {}", name, error.cause);
    error.remedy = fmt::format(
        "queries that use it can miss rows: ALTER TABLE ... CLEAR INDEX {0}, then MATERIALIZE INDEX {0}", name);
    return error.in(part.path_of(part.find_skip_index(index.name).value()));
}

std::string left_out_notice(const SkipIndexDefinition& index, const std::string& cause) {
    return "index " + quote_name_if_needed(index.name) + " is left out (" + cause +
           "); the server builds it in its next merge, or on MATERIALIZE INDEX";
}

std::string skip_index_obstacle(const SkipIndexDefinition& index) try {
    SkipIndex::bind(index);
    return {};
} catch (const Error& error) {
    if (error.kind != ErrorKind::refused)
        throw;
    return error.cause;
}

} // namespace parts
