#pragma once

#include <cstdint>
#include <exception>
#include <optional>
#include <string>

namespace parts {

enum class ErrorKind : uint8_t {
    usage,      ///< Wrong arguments, or SQL that does not parse or bind.
    damaged,    ///< An input is missing or damaged.
    unreadable, ///< An input is unavailable, and may well be sound.
    output,     ///< The output cannot be written.
    refused,    ///< The request is valid, but cannot be done exactly.
};

/// Every failure that a user can cause. It has fields so that text and JSON show the same facts:
/// `throw Error::damaged("the block is cut short").in(path).at(offset);`
struct Error : std::exception {
    ErrorKind kind = ErrorKind::damaged;
    std::string cause;
    std::string remedy;
    std::string file;
    std::optional<uint64_t> offset;

    static Error usage(std::string cause, std::string remedy = {});
    static Error damaged(std::string cause, std::string remedy = "restore this part from a replica or a backup");
    static Error unreadable(std::string cause, std::string remedy = "check the path, its permissions and the disk");
    static Error output(std::string cause, std::string remedy = "check the output's permissions and free space");
    static Error refused(std::string cause, std::string remedy = "leave this work to a ClickHouse server");

    /// Names the file, unless the error already names one.
    [[nodiscard]] Error in(std::string path) const;
    [[nodiscard]] Error at(uint64_t byte) const;

    /// "file, byte 12: cause", without the remedy.
    [[nodiscard]] std::string message() const;
    [[nodiscard]] const char* what() const noexcept override { return cause.c_str(); }
};

} // namespace parts
