#include "formats/base/error.h"

#include <utility>

namespace parts {
namespace {

Error make(ErrorKind kind, std::string cause, std::string remedy) {
    Error error;
    error.kind = kind;
    error.cause = std::move(cause);
    error.remedy = std::move(remedy);
    return error;
}

} // namespace

Error Error::usage(std::string cause, std::string remedy) {
    return make(ErrorKind::usage, std::move(cause), std::move(remedy));
}

Error Error::damaged(std::string cause, std::string remedy) {
    return make(ErrorKind::damaged, std::move(cause), std::move(remedy));
}

Error Error::unreadable(std::string cause, std::string remedy) {
    return make(ErrorKind::unreadable, std::move(cause), std::move(remedy));
}

Error Error::output(std::string cause, std::string remedy) {
    return make(ErrorKind::output, std::move(cause), std::move(remedy));
}

Error Error::refused(std::string cause, std::string remedy) {
    return make(ErrorKind::refused, std::move(cause), std::move(remedy));
}

Error Error::in(std::string path) const {
    Error located = *this;
    if (located.file.empty())
        located.file = std::move(path);
    return located;
}

Error Error::at(uint64_t byte) const {
    Error located = *this;
    located.offset = byte;
    return located;
}

std::string Error::message() const {
    if (file.empty())
        return cause;
    return file + (offset ? ", byte " + std::to_string(*offset) : "") + ": " + cause;
}

} // namespace parts
