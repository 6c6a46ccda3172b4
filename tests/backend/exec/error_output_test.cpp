// The outputs are those of Java 17, Node.js 26, Python 3.11, curl 8, OpenSSL 3.5 and Go, with fewer stack frames.

#include "backend/exec/error_output.h"

#include <gmock/gmock.h>

namespace pqshake::exec {
namespace {

using testing::ElementsAre;
using testing::EndsWith;
using testing::StartsWith;

TEST(ExecOutput, SelectsJavaExceptionAndCauses) {
  std::string output =
      "Exception in thread \"main\" javax.net.ssl.SSLHandshakeException: PKIX path building failed: "
      "sun.security.provider.certpath.SunCertPathBuilderException: unable to find valid certification path to "
      "requested target\n";
  for (int i = 0; i < 100; ++i) output += "\tat java.base/sun.security.ssl.Alert.createSSLException(Alert.java:131)\n";
  output +=
      "Caused by: sun.security.provider.certpath.SunCertPathBuilderException: unable to find valid certification path "
      "to requested target\n\t... 17 more\n";
  EXPECT_THAT(select_error_lines(output), ElementsAre(EndsWith("requested target"), StartsWith("Caused by: ")));
  EXPECT_EQ(summarize_error(output), "SSLHandshakeException, unable to find valid certification path");
}

TEST(ExecOutput, SelectsNodeErrorCauseAndCode) {
  const std::string output = R"(node:internal/process/promises:324
    triggerUncaughtException(err, true /* fromPromise */);
    ^

TypeError: fetch failed
    at Object.processResponse (node:internal/deps/undici/undici:14686:20)
    at process.processTicksAndRejections (node:internal/process/task_queues:104:5) {
  [cause]: Error: unable to verify the first certificate; if the root CA is installed locally, try running Node.js with --use-system-ca
      at ssl.onhandshakedone (node:internal/tls/wrap:1091:12) {
    code: 'UNABLE_TO_VERIFY_LEAF_SIGNATURE'
  }
}

Node.js v26.15.1
)";
  EXPECT_THAT(select_error_lines(output), ElementsAre("TypeError: fetch failed", StartsWith("[cause]: Error: unable"),
                                                      "code: 'UNABLE_TO_VERIFY_LEAF_SIGNATURE'"));
  EXPECT_EQ(summarize_error(output), "TypeError, unable to verify the first certificate");
}

TEST(ExecOutput, SelectsPythonException) {
  const std::string output = R"(Traceback (most recent call last):
  File "/usr/lib/python3.11/ssl.py", line 1383, in do_handshake
    self._sslobj.do_handshake()
ssl.SSLCertVerificationError: [SSL: CERTIFICATE_VERIFY_FAILED] certificate verify failed: unable to get local issuer certificate (_ssl.c:1006)
)";
  EXPECT_THAT(select_error_lines(output), ElementsAre(StartsWith("ssl.SSLCertVerificationError")));
  EXPECT_EQ(summarize_error(output), "SSLCertVerificationError, unable to get local issuer certificate");
}

TEST(ExecOutput, SelectsCurlErrorWithoutProgressOrAdvice) {
  const std::string output =
      "  % Total    % Received\n\r  0     0    0     0\r  0     0    0     0"
      R"(curl: (60) SSL certificate OpenSSL verify result: unable to get local issuer certificate (20)
More details here: https://curl.se/docs/sslcerts.html

curl failed to verify the legitimacy of the server and therefore could not
establish a secure connection to it. To learn more about this situation and
how to fix it, please visit the webpage mentioned above.
)";
  EXPECT_THAT(select_error_lines(output), ElementsAre(StartsWith("curl: (60) SSL")));
  EXPECT_EQ(summarize_error(output), "curl error 60, unable to get local issuer certificate");
}

TEST(ExecOutput, SelectsOpensslErrorsWithoutSessionDump) {
  const std::string output = R"(depth=0 CN=pqshake.test
verify error:num=20:unable to get local issuer certificate
4087B5A4EA7F0000:error:0A000086:SSL routines:tls_post_process_server_certificate:certificate verify failed:ssl/statem/statem_clnt.c:2125:
CONNECTED(00000003)
---
Verification error: unable to get local issuer certificate
---
New, TLSv1.3, Cipher is TLS_AES_256_GCM_SHA384
Verify return code: 20 (unable to get local issuer certificate)
)";
  EXPECT_THAT(select_error_lines(output), ElementsAre(StartsWith("verify error:"), StartsWith("4087B5A4")));
  EXPECT_EQ(summarize_error(output), "unable to get local issuer certificate, certificate verify failed");
}

TEST(ExecOutput, SelectsGoPanicAndSummarizesWithoutNames) {
  const std::string output =
      R"(panic: Get "https://private.example/path": tls: failed to verify certificate: x509: certificate is valid for localhost, not private.example

goroutine 1 [running]:
main.main()
	/home/user/client.go:12 +0x65
exit status 2
)";
  EXPECT_THAT(select_error_lines(output), ElementsAre(StartsWith("panic: Get")));
  EXPECT_EQ(summarize_error(output), "hostname mismatch");
}

TEST(ExecOutput, FallsBackToLastLinesAndEarlierFailures) {
  EXPECT_THAT(select_error_lines(""), ElementsAre());
  EXPECT_THAT(select_error_lines("1\r\n2\n3\n4\n5\n6\n7\n8\n9"), ElementsAre("2", "3", "4", "5", "6", "7", "8", "9"));
  const std::string output = "Login failed at private.example\n2\n3\n4\n5\n6\n7\n8\n9\n";
  EXPECT_THAT(select_error_lines(output), ElementsAre(StartsWith("Login failed"), "6", "7", "8", "9"));
  EXPECT_EQ(summarize_error(output), "");
}

}  // namespace
}  // namespace pqshake::exec
