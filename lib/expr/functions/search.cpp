#include "formats/base/quoting.h"
#include "lib/expr/functions/families.h"
#include "lib/expr/functions/text.h"
#include "lib/sql/lexer.h"

#include <re2/re2.h>

#include <array>

namespace parts {
namespace {

using Regexp = std::shared_ptr<const RE2>;
/// The whole match, then the groups.
using MatchGroups = std::array<re2::StringPiece, 10>;

Regexp compile_regexp(const std::string& pattern, bool ignore_case = false) {
    RE2::Options options;
    options.set_log_errors(false);
    options.set_dot_nl(true);
    options.set_case_sensitive(!ignore_case);
    auto regexp = std::make_shared<const RE2>(pattern, options);
    if (regexp->error_code() == RE2::ErrorBadUTF8) {
        options.set_encoding(RE2::Options::EncodingLatin1);
        regexp = std::make_shared<const RE2>(pattern, options);
    }
    if (!regexp->ok())
        throw Error::usage("the regular expression " + quote(pattern) + " is wrong: " + regexp->error());
    return regexp;
}

bool find_match(const RE2& regexp, std::string_view text, size_t from, MatchGroups& groups) {
    const int count = std::min(regexp.NumberOfCapturingGroups() + 1, static_cast<int>(groups.size()));
    return regexp.Match({text.data(), text.size()}, from, text.size(), RE2::UNANCHORED, groups.data(), count);
}

std::string_view group_text(const MatchGroups& groups, size_t group) {
    return {groups[group].data(), groups[group].size()};
}

BoundFunction bind_regexp_test(const Call& call, const Regexp& regexp, bool wanted) {
    call.require_strings(1);
    return integer_function(flag_type(), [regexp, wanted](const Operands& in, size_t i) {
        return RE2::PartialMatch({in[0].text(i).data(), in[0].text(i).size()}, *regexp) == wanted;
    });
}

std::string like_as_regexp(std::string_view pattern) {
    std::string regexp = pattern.starts_with('%') ? "" : "^";
    pattern.remove_prefix(std::min(pattern.find_first_not_of('%'), pattern.size()));
    for (size_t i = 0; i < pattern.size(); ++i) {
        if (pattern.substr(i) == "%")
            return regexp;
        if (pattern[i] == '%' || pattern[i] == '_') {
            regexp += pattern[i] == '%' ? ".*" : ".";
            continue;
        }
        if (pattern.substr(i) == "\\")
            throw Error::usage("a LIKE pattern ends with a backslash");
        if (pattern[i] == '\\' && std::string_view("%_\\").find(pattern[i + 1]) != std::string_view::npos)
            ++i;
        regexp += RE2::QuoteMeta({&pattern[i], 1});
    }
    return regexp + "$";
}

Binder like(bool ignore_case, bool wanted) {
    return [=](const Call& call) {
        if (call[0].is_enum())
            return bind_formula(std::string(call.name) + "(toString(_1), _2)", call);
        return bind_regexp_test(call, compile_regexp(like_as_regexp(call.text(1)), ignore_case), wanted);
    };
}

BoundFunction bind_multi_match(const Call& call) {
    call.require(call.constants[1] && call[1].id == TypeId::Array && call[1].inner()->id == TypeId::String);
    const Column& patterns = call.constants[1]->children.front();
    std::string any = "$.";
    for (size_t i = 0; i < patterns.size(); ++i)
        any.append("|(?:").append(patterns.bytes_at(i)).append(")");
    return bind_regexp_test(call, compile_regexp(any), true);
}

/// The first group if the pattern has any, else the whole match.
size_t extracted_group(const RE2& regexp) {
    return regexp.NumberOfCapturingGroups() > 0 ? 1 : 0;
}

BoundFunction bind_extract_group(const Call& call, const Regexp& regexp, size_t group) {
    call.require(call[0].id == TypeId::String && group < MatchGroups().size() &&
                 static_cast<int>(group) <= regexp->NumberOfCapturingGroups());
    return string_function([regexp, group](const Operands& in, size_t i, Bytes& out) {
        if (MatchGroups groups; find_match(*regexp, in[0].text(i), 0, groups))
            put_bytes(out, group_text(groups, group));
    });
}

BoundFunction bind_extract(const Call& call) {
    const Regexp regexp = compile_regexp(call.text(1));
    return bind_extract_group(call, regexp, extracted_group(*regexp));
}

BoundFunction bind_regexp_extract(const Call& call) {
    return bind_extract_group(call, compile_regexp(call.text(1)), static_cast<size_t>(call.integer_or(2, 1)));
}

BoundFunction bind_extract_all(const Call& call) {
    call.require(call[0].id == TypeId::String);
    return array_function(string_type(),
                          [regexp = compile_regexp(call.text(1))](const Operands& in, size_t i, Column& found) {
                              MatchGroups groups;
                              const std::string_view text = in[0].text(i);
                              for (size_t from = 0; find_match(*regexp, text, from, groups) && !groups[0].empty();) {
                                  found.push_bytes(group_text(groups, extracted_group(*regexp)));
                                  from = static_cast<size_t>(groups[0].end() - text.data());
                              }
                          });
}

BoundFunction bind_split_by_regexp(const Call& call) {
    call.require(call[1].id == TypeId::String && !call.text(0).empty());
    return array_function(string_type(),
                          [regexp = compile_regexp(call.text(0))](const Operands& in, size_t i, Column& pieces) {
                              const std::string_view text = in[1].text(i);
                              size_t from = 0;
                              for (MatchGroups groups; find_match(*regexp, text, from, groups) && !groups[0].empty();) {
                                  pieces.push_bytes({text.data() + from, groups[0].begin()});
                                  from = static_cast<size_t>(groups[0].end() - text.data());
                              }
                              pieces.push_bytes(text.substr(from));
                          });
}

/// In `replacement`, \0 to \9 stand for the groups.
void put_replacement(std::string_view replacement, const MatchGroups& groups, Bytes& out) {
    for (size_t i = 0; i < replacement.size(); ++i) {
        const char next = i + 1 < replacement.size() ? replacement[i + 1] : '\0';
        if (replacement[i] == '\\' && next >= '0' && next <= '9') {
            put_bytes(out, group_text(groups, static_cast<size_t>(replacement[++i] - '0')));
        } else {
            out.push_back(replacement[i]);
            i += replacement[i] == '\\' && next == '\\' ? 1 : 0;
        }
    }
}

Binder regexp_replacer(bool all) {
    return [all](const Call& call) {
        call.require_strings(3);
        if (call.text(1).empty())
            return bind_formula("concat(_1, '')", call);
        return string_function([all, regexp = compile_regexp(call.text(1))](const Operands& in, size_t i, Bytes& out) {
            const std::string_view text = in[0].text(i);
            size_t copied = 0;
            MatchGroups groups;
            for (size_t from = 0; from <= text.size() && find_match(*regexp, text, from, groups);) {
                const auto begin = static_cast<size_t>(groups[0].data() - text.data());
                put_bytes(out, text.substr(copied, begin - copied));
                put_replacement(in[2].text(i), groups, out);
                copied = begin + groups[0].size();
                from = copied + (groups[0].empty() ? 1 : 0);
                if (!all)
                    break;
            }
            put_bytes(out, text.substr(copied));
        });
    };
}

using TextMeasure = size_t (*)(std::string_view text, std::string_view needle);

Binder measure(TypePtr type, TextMeasure compute, bool ignore_case = false) {
    return [=](const Call& call) {
        call.require_strings(2);
        return integer_function(type, [=](const Operands& in, size_t i) {
            return ignore_case ? compute(to_lower_ascii(in[0].text(i)), to_lower_ascii(in[1].text(i)))
                               : compute(in[0].text(i), in[1].text(i));
        });
    };
}

size_t byte_position(std::string_view text, std::string_view needle) {
    return text.find(needle) + 1;
}

size_t character_position(std::string_view text, std::string_view needle) {
    const size_t at = text.find(needle);
    return at == std::string_view::npos ? 0 : count_characters(text.substr(0, at)) + 1;
}

size_t count_occurrences(std::string_view text, std::string_view needle) {
    if (needle.empty())
        return 0;
    size_t count = 0;
    for (size_t at = text.find(needle); at != std::string_view::npos; at = text.find(needle, at + needle.size()))
        ++count;
    return count;
}

size_t holds_token(std::string_view text, std::string_view token) {
    if (!std::ranges::all_of(token, belongs_to_token))
        throw Error::usage("the token " + quote(token) + " holds a separator");
    if (token.empty())
        return 0;
    for (size_t at = text.find(token); at != std::string_view::npos; at = text.find(token, at + 1)) {
        const size_t end = at + token.size();
        if ((at == 0 || !belongs_to_token(text[at - 1])) && (end == text.size() || !belongs_to_token(text[end])))
            return 1;
    }
    return 0;
}

size_t ascii_position(std::string_view text, std::string_view needle) {
    if (!is_ascii(text) || !is_ascii(needle))
        throw Error::refused("the function positionCaseInsensitiveUTF8 is supported only for ASCII text");
    return byte_position(text, needle);
}

size_t has_prefix(std::string_view text, std::string_view prefix) {
    return text.starts_with(prefix) ? 1 : 0;
}

size_t has_suffix(std::string_view text, std::string_view suffix) {
    return text.ends_with(suffix) ? 1 : 0;
}

} // namespace

Functions search_functions() {
    return {
        {"like", 2, 2, like(false, true)},
        {"notLike", 2, 2, like(false, false)},
        {"ilike", 2, 2, like(true, true)},
        {"notILike", 2, 2, like(true, false)},
        {"match",
         2,
         2,
         [](const Call& call) { return bind_regexp_test(call, compile_regexp(call.text(1)), true); },
         0,
         {"regexp_matches"}},
        {"multiMatchAny", 2, 2, bind_multi_match},
        {"extract", 2, 2, bind_extract},
        {"regexpExtract", 2, 3, bind_regexp_extract, 0, {"regexp_extract"}},
        {"extractAll", 2, 2, bind_extract_all},
        {"splitByRegexp", 2, 2, bind_split_by_regexp},
        {"replaceRegexpOne", 3, 3, regexp_replacer(false)},
        {"replaceRegexpAll", 3, 3, regexp_replacer(true), 0, {"regexp_replace"}},
        {"startsWith", 2, 2, measure(flag_type(), has_prefix)},
        {"endsWith", 2, 2, measure(flag_type(), has_suffix)},
        {"position", 2, 2, measure(count_type(), byte_position), any_case},
        {"positionCaseInsensitive", 2, 2, measure(count_type(), byte_position, true), 0, {"instr"}},
        {"positionUTF8", 2, 2, measure(count_type(), character_position)},
        {"positionCaseInsensitiveUTF8", 2, 2, measure(count_type(), ascii_position, true)},
        {"locate", 2, 2, formula("position(_2, _1)"), any_case},
        {"countSubstrings", 2, 2, measure(count_type(), count_occurrences), any_case},
        {"hasToken", 2, 2, measure(flag_type(), holds_token)},
        {"hasTokenOrNull", 2, 2, formula("if(tokens(_2) = [_2], hasToken(_1, tokens(_2)[1]), NULL)")},
        {"hasTokenCaseInsensitive", 2, 2, measure(flag_type(), holds_token, true)},
        {"multiSearchAny", 2, 2, formula("arrayExists(needle -> position(_1, needle) > 0, _2)")},
        {"multiSearchFirstIndex", 2, 2, formula("toUInt64(arrayFirstIndex(needle -> position(_1, needle) > 0, _2))")},
        {"multiSearchAllPositions", 2, 2, formula("arrayMap(needle -> position(_1, needle), _2)")},
        {"multiSearchAnyCaseInsensitive", 2, 2,
         formula("arrayExists(needle -> positionCaseInsensitive(_1, needle) > 0, _2)")},
    };
}

} // namespace parts
