# Before anything else imports Nova, since this chooses between eventlet and threads.
import nova.tests.functional  # noqa: F401
