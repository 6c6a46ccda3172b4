#include "os/refusal.h"

#include <gtest/gtest.h>

namespace pqshake::os {
namespace {

std::string explain_error(std::errc code, const Restrictions& host) {
  return explain_refusal(std::system_error{std::make_error_code(code), "cannot create a veth pair"}, host);
}

TEST(Refusal, AppArmorRemedyNamesTheProgramPath) {
  const std::string text =
      explain_error(std::errc::operation_not_permitted, {.apparmor_restricts = true, .program = "/opt/bin/pqshake"});
  EXPECT_TRUE(text.starts_with("cannot create a veth pair"));
  EXPECT_TRUE(text.contains("profile pqshake \"/opt/bin/pqshake\""));
  EXPECT_TRUE(text.contains("apparmor_parser"));
}

TEST(Refusal, ContainerRemedyTakesPrecedenceOverAppArmor) {
  EXPECT_TRUE(explain_error(std::errc::operation_not_permitted, {.in_container = true, .apparmor_restricts = true})
                  .contains("seccomp=unconfined"));
}

TEST(Refusal, ChrootsAndServiceSandboxesHaveTheirOwnRemedies) {
  EXPECT_TRUE(
      explain_error(std::errc::operation_not_permitted, {.in_container = true, .in_chroot = true}).contains("chroot"));
  EXPECT_TRUE(
      explain_error(std::errc::operation_not_permitted, {.has_seccomp_filter = true}).contains("RestrictNamespaces"));
  EXPECT_TRUE(explain_error(std::errc::read_only_file_system, {}).contains("ProtectKernelTunables"));
  EXPECT_TRUE(explain_error(std::errc::no_such_file_or_directory, {.lacks_procfs = true}).contains("mount -t proc"));
}

TEST(Refusal, ErrorCodeCanSelectTheRemedy) {
  EXPECT_TRUE(explain_error(std::errc::no_space_on_device, {}).contains("user.max_net_namespaces"));
  EXPECT_TRUE(explain_error(std::errc::operation_not_supported, {.in_container = true}).contains("modprobe veth"));
}

}  // namespace
}  // namespace pqshake::os
