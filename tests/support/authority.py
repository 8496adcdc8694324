"""An RFC 3161 authority, by `openssl ts`."""

import subprocess

from tests.support.server import Answer

CONFIG = """
[req]
distinguished_name = name
[name]
[root]
basicConstraints = critical, CA:true
keyUsage = keyCertSign
[stamping]
extendedKeyUsage = critical, timeStamping
[tsa]
default_tsa = own
[own]
serial = serial
signer_cert = tsa.pem
signer_key = tsa.key
signer_digest = sha256
default_policy = 1.2.3.4
digests = sha256
"""


def timestamp_authority(folder, server):
    """Puts it behind the server, with root.pem in the folder. Returns a way to run OpenSSL there."""
    folder.mkdir()
    (folder / "config").write_text(CONFIG)

    def openssl(command, given=None):
        return subprocess.run(["openssl", *command.split()], cwd=folder, input=given, capture_output=True, check=True)

    new = "req -config config -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
    for name in ("root", "other"):
        openssl(f"{new} -subj /CN=root -extensions root -keyout {name}.key -out {name}.pem")
    openssl(f"{new} -subj /CN=tsa -extensions stamping -CA root.pem -CAkey root.key -keyout tsa.key -out tsa.pem")
    server.reply = lambda seen: Answer(openssl("ts -reply -config config -queryfile /dev/stdin", seen.data).stdout)
    return openssl
