#include "lib/expr/cast.h"
#include "lib/expr/functions/families.h"
#include "lib/expr/functions/text.h"

#include <algorithm>

namespace parts {
namespace {

BoundFunction bind_length(const Call& call) {
    call.require(call[0].is_string() || call[0].layout == Layout::array);
    if (call[0].id == TypeId::FixedString)
        return constant_function(integer_value(static_cast<int64_t>(call[0].width), count_type()));
    return integer_function(count_type(), [](const Operands& in, size_t i) { return in[0].end(i) - in[0].begin(i); });
}

/// A fixed type is empty when all its bytes are zero.
Binder emptiness(bool wanted) {
    return [wanted](const Call& call) {
        const bool fixed = call[0].id >= TypeId::UUID && call[0].id <= TypeId::FixedString;
        call.require(fixed || call[0].id == TypeId::String || call[0].layout == Layout::array);
        return integer_function(flag_type(), [=](const Operands& in, size_t i) {
            return (fixed ? in[0].text(i).find_first_not_of('\0') == std::string_view::npos
                          : in[0].begin(i) == in[0].end(i)) == wanted;
        });
    };
}

BoundFunction bind_length_utf8(const Call& call) {
    call.require_strings(1);
    return integer_function(count_type(), [](const Operands& in, size_t i) { return count_characters(in[0].text(i)); });
}

Binder case_change(char first) {
    return [first](const Call& call) -> BoundFunction {
        call.require_strings(1);
        return {call.types[0], [first](const Operands& in) {
                    Column out = *in[0].full();
                    for (char& byte : out.data)
                        byte = flip_case(byte, first);
                    return out;
                }};
    };
}

BoundFunction bind_reverse(const Call& call) {
    if (call[0].id == TypeId::Array)
        return injective(bind_formula("arrayReverse(_1)", call));
    call.require_strings(1);
    return injective({call.types[0], [](const Operands& in) {
                          Column out = *in[0].full();
                          for (size_t i = 0; i < in.rows; ++i) {
                              char* begin = out.data.data() + (out.bytes_at(i).data() - out.data.data());
                              std::reverse(begin, begin + out.bytes_at(i).size());
                          }
                          return out;
                      }});
}

BoundFunction bind_concat(const Call& call) {
    if (std::ranges::all_of(call.types, [](const TypePtr& type) { return type->id == TypeId::Array; }))
        return bind_array_concat(call);
    call.require(call[0].id != TypeId::Map && call[0].id != TypeId::Tuple);
    call.require(std::ranges::none_of(call.types, [](const TypePtr& type) { return is_semi_structured(*type); }));
    return {string_type(), [context = call.context](Operands in) {
                for (Operand& operand : in)
                    if (!operand.type().is_string() || in.size() == 1)
                        operand = operand.with(cast_column(*operand.column, string_type(), context));
                return generate_strings(in.rows, [&](size_t i, Bytes& out) {
                    for (const Operand& operand : in)
                        put_bytes(out, operand.text(i));
                });
            }};
}

BoundFunction bind_concat_with_separator(const Call& call) {
    std::string sql = "concat(''";
    for (size_t i = 2; i <= call.size(); ++i)
        sql += (i == 2 ? ", _" : ", _1, _") + std::to_string(i);
    return bind_formula(sql + ")", call);
}

/// The byte at which a character starts; the size of the text if it has fewer.
size_t character_offset(std::string_view text, size_t character) {
    size_t at = 0;
    for (; at < text.size(); ++at)
        if (!continues_character(text[at]) && character-- == 0)
            break;
    return at;
}

Binder substring(bool by_character) {
    return [by_character](const Call& call) {
        if (call[0].is_enum() && !by_character)
            return bind_formula(call.size() > 2 ? "substring(toString(_1), _2, _3)" : "substring(toString(_1), _2)",
                                call);
        call.require_strings(1);
        call.require_integers(1);
        return string_function([by_character](const Operands& in, size_t i, Bytes& out) {
            const std::string_view text = in[0].text(i);
            auto [begin, end] = slice_bounds(by_character ? count_characters(text) : text.size(), in, i);
            if (by_character) {
                if (in.size() > 2 && count_at(in[1], i) < -static_cast<int64_t>(count_characters(text)) &&
                    !text.empty())
                    throw Error::refused(
                        "the function substringUTF8 is not supported for a length from before the text");
                begin = character_offset(text, begin);
                end = character_offset(text, end);
            }
            put_bytes(out, text.substr(begin, end - begin));
        });
    };
}

Binder trimmer(bool left, bool right) {
    return [=](const Call& call) {
        call.require(call[0].id == TypeId::String);
        return string_function(
            [=, characters = call.size() > 1 ? call.text(1) : " "](const Operands& in, size_t i, Bytes& out) {
                std::string_view text = in[0].text(i);
                text.remove_prefix(left ? std::min(text.find_first_not_of(characters), text.size()) : 0);
                put_bytes(out, right ? text.substr(0, text.find_last_not_of(characters) + 1) : text);
            });
    };
}

Binder padder(bool left) {
    return [left](const Call& call) {
        call.require(call[0].is_string() && call[1].is_unsigned_integer());
        const std::string given = call.size() > 2 ? call.text(2) : "";
        return string_function([left, filler = given.empty() ? " " : given](const Operands& in, size_t i, Bytes& out) {
            const auto width = static_cast<size_t>(count_at(in[1], i));
            check_value_size(width);
            const std::string_view text = in[0].text(i).substr(0, width);
            put_bytes(out, left ? "" : text);
            for (size_t at = 0; at < width - text.size(); ++at)
                out.push_back(filler[at % filler.size()]);
            put_bytes(out, left ? text : "");
        });
    };
}

BoundFunction bind_repeat(const Call& call) {
    call.require(call[0].id == TypeId::String);
    call.require_integers(1);
    return string_function([](const Operands& in, size_t i, Bytes& out) {
        const int64_t count = in[0].text(i).empty() ? 0 : std::max<int64_t>(count_at(in[1], i), 0);
        check_value_size(count, in[0].text(i).size());
        for (int64_t done = 0; done < count; ++done)
            put_bytes(out, in[0].text(i));
    });
}

Binder replacer(size_t most) {
    return [most](const Call& call) {
        call.require_strings(3);
        return string_function([most](const Operands& in, size_t i, Bytes& out) {
            std::string_view text = in[0].text(i);
            const std::string_view old = in[1].text(i);
            for (size_t done = 0, at = 0;
                 done < most && !old.empty() && (at = text.find(old)) != std::string_view::npos; ++done) {
                put_bytes(out, text.substr(0, at));
                put_bytes(out, in[2].text(i));
                text.remove_prefix(at + old.size());
            }
            put_bytes(out, text);
        });
    };
}

/// splitByString(separator, text, most): an empty separator gives single bytes.
BoundFunction bind_split(const Call& call) {
    call.require(call[1].id == TypeId::String);
    const int64_t limit = call.integer_or(2, 0);
    return array_function(
        string_type(), [separator = call.text(0), limit](const Operands& in, size_t i, Column& pieces) {
            const std::string_view text = in[1].text(i);
            const size_t end = text.size() + (separator.empty() ? 0 : 1);
            size_t start = 0;
            for (int64_t count = 0; start < end && (limit <= 0 || count < limit); ++count) {
                const size_t at = separator.empty() ? start + 1 : std::min(text.find(separator, start), text.size());
                pieces.push_bytes(text.substr(start, at - start));
                start = at + separator.size();
            }
        });
}

/// The runs of bytes that `belongs` accepts.
Binder tokenizer(bool (*belongs)(unsigned char)) {
    return [belongs](const Call& call) {
        call.require(call[0].id == TypeId::String);
        return array_function(string_type(), [belongs](const Operands& in, size_t i, Column& tokens) {
            const std::string_view text = in[0].text(i);
            for (const char* at = text.begin(); (at = std::find_if(at, text.end(), belongs)) != text.end();) {
                const char* begin = std::exchange(at, std::find_if_not(at, text.end(), belongs));
                tokens.push_bytes({begin, at});
            }
        });
    };
}

BoundFunction bind_array_string_concat(const Call& call) {
    call.require(call[0].id == TypeId::Array);
    if (call[0].inner()->id != TypeId::String)
        return bind_formula(
            std::string("arrayStringConcat(CAST(arrayFilter(item -> isNotNull(item), _1), 'Array(String)')") +
                (call.size() > 1 ? ", _2)" : ")"),
            call);
    return string_function([separator = call.size() > 1 ? call.text(1) : ""](const Operands& in, size_t i, Bytes& out) {
        for (size_t item = in[0].begin(i); item < in[0].end(i); ++item) {
            put_bytes(out, item == in[0].begin(i) ? std::string_view() : separator);
            put_bytes(out, in[0].items().bytes_at(item));
        }
    });
}

BoundFunction bind_substring_index(const Call& call) {
    call.require(call[0].id == TypeId::String && call.text(1).size() == 1);
    return bind_formula("arrayStringConcat(if(_3 < 0, arraySlice(splitByChar(_2, _1), _3), arraySlice(splitByChar(_2, "
                        "_1), 1, _3)), _2)",
                        call);
}

} // namespace

std::pair<size_t, size_t> slice_bounds(size_t size, const Operands& in, size_t i) {
    const auto total = static_cast<__int128_t>(size);
    const int64_t offset = count_at(in[1], i);
    if (offset == 0)
        return {0, 0};
    const __int128_t begin = offset > 0 ? offset - 1 : total + offset;
    __int128_t end = total;
    if (in.size() > 2) {
        const int64_t length = count_at(in[2], i);
        end = length >= 0 ? begin + length : total + length;
    }
    const __int128_t first = std::clamp<__int128_t>(begin, 0, total);
    return {first, std::clamp(end, first, total)};
}

Functions string_functions() {
    return {
        {"length", 1, 1, bind_length, any_case, {"octet_length", "cardinality"}},
        {"lengthUTF8", 1, 1, bind_length_utf8, 0, {"char_length", "character_length"}},
        {"empty", 1, 1, emptiness(true)},
        {"notEmpty", 1, 1, emptiness(false)},
        {"lower", 1, 1, case_change('A'), any_case, {"lcase"}},
        {"upper", 1, 1, case_change('a'), any_case, {"ucase"}},
        {"reverse", 1, 1, bind_reverse, any_case},
        {"concat", 1, any_number, bind_concat, any_case},
        {"concatWithSeparator", 2, any_number, bind_concat_with_separator, 0, {"concat_ws"}},
        {"substring", 2, 3, substring(false), any_case, {"substr", "mid", "byteSlice"}},
        {"substringUTF8", 2, 3, substring(true)},
        {"substringIndex", 3, 3, bind_substring_index, 0, {"substring_index"}},
        {"left", 2, 2, formula("substring(_1, 1, _2)"), any_case},
        {"leftUTF8", 2, 2, formula("substringUTF8(_1, 1, _2)")},
        {"right", 2, 2, formula("substring(_1, -toInt64(_2) + (_2 < 0))"), any_case},
        {"rightUTF8", 2, 2, formula("substringUTF8(_1, -toInt64(_2) + (_2 < 0))")},
        {"trimBoth", 1, 2, trimmer(true, true), 0, {"trim"}},
        {"trimLeft", 1, 2, trimmer(true, false), 0, {"ltrim"}},
        {"trimRight", 1, 2, trimmer(false, true), 0, {"rtrim"}},
        {"leftPad", 2, 3, padder(true), 0, {"lpad"}},
        {"rightPad", 2, 3, padder(false), 0, {"rpad"}},
        {"repeat", 2, 2, bind_repeat, any_case},
        {"replaceOne", 3, 3, replacer(1)},
        {"replaceAll", 3, 3, replacer(any_number), 0, {"replace"}},
        {"splitByChar", 2, 3, bind_split},
        {"splitByString", 2, 3, bind_split},
        {"splitByWhitespace", 1, 1, tokenizer([](unsigned char c) { return std::isspace(c) == 0; })},
        {"splitByNonAlpha", 1, 1,
         tokenizer([](unsigned char c) { return std::isspace(c) == 0 && std::ispunct(c) == 0; })},
        {"alphaTokens", 1, 1, tokenizer([](unsigned char c) { return std::isalpha(c) != 0; }), 0, {"splitByAlpha"}},
        {"tokens", 1, 1, tokenizer(belongs_to_token)},
        {"arrayStringConcat", 1, 2, bind_array_string_concat, 0, {"array_to_string"}},
        {"ascii", 1, 1, formula("toInt32(reinterpretAsInt8(_1))"), any_case},
    };
}

} // namespace parts
