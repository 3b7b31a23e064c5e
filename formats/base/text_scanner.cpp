#include "formats/base/text_scanner.h"

#include "formats/base/quoting.h"

namespace parts {

void TextScanner::expect(std::string_view literal) {
    if (!rest().starts_with(literal))
        throw damaged("expected " + quote(literal));
    position_ += literal.size();
}

void TextScanner::expect_end() const {
    if (!rest().empty())
        throw damaged("expected the end of the file");
}

std::string_view TextScanner::until(char delimiter) {
    const size_t length = rest().find(delimiter);
    if (length == std::string_view::npos)
        throw damaged("the file ends too early");
    const std::string_view field = rest().substr(0, length);
    position_ += length + 1;
    return field;
}

uint64_t TextScanner::number_until(char delimiter) {
    const size_t start = position_;
    if (const auto number = parse_decimal<uint64_t>(until(delimiter)))
        return *number;
    throw damaged("expected a number").at(start);
}

std::string TextScanner::backquoted() {
    if (!rest().starts_with('`'))
        throw damaged("expected a name in backquotes");
    try {
        return unquote(text_, position_);
    } catch (const Error& error) {
        throw damaged(error.cause);
    }
}

Error TextScanner::damaged(std::string cause) const {
    if (text_.empty())
        return Error::damaged("the file is empty");
    if (text_.find_first_not_of('\0') == std::string_view::npos)
        return Error::damaged("the file holds only zero bytes");
    return Error::damaged(std::move(cause)).at(position_);
}

} // namespace parts
