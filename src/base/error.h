#pragma once

#include <cerrno>
#include <concepts>
#include <stdexcept>
#include <string>
#include <string_view>
#include <system_error>

namespace pqshake {

/// The work failed: exit status 1. The message names the cause and, where there is one, the remedy.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The user's flags or files are wrong: exit status 2.
class InputError : public Error {
 public:
  using Error::Error;
};

/// Passes on a system call's result, or throws with the attempt named: `checked(::bind(...), "bind the listener")`.
template <std::signed_integral Result>
Result check_syscall(Result result, std::string_view attempt) {
  if (result >= 0) return result;
  const int code = errno;
  throw std::system_error{code, std::generic_category(), "cannot " + std::string{attempt}};
}

}  // namespace pqshake
