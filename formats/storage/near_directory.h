#pragma once

#include <string>

namespace parts {

/// While this lives, the threads of the Context reach the files below a directory from its descriptor. Where parts are
/// small, walking each whole path is a tenth of a merge. A directory that cannot be opened changes nothing.
/// These nest, and one must not end while a task of the Context runs.
class NearDirectory {
public:
    explicit NearDirectory(const std::string& path);
    NearDirectory(const NearDirectory&) = delete;
    NearDirectory& operator=(const NearDirectory&) = delete;
    ~NearDirectory();

    /// The first two arguments of openat(2).
    struct Way {
        int directory;
        const char* rest;
    };
    static Way to(const std::string& path);

private:
    std::string prefix_;
    int descriptor_;
    const NearDirectory* outer_;
};

} // namespace parts
