# An idle task to put load on. The clients need the package stress.
job "stress" {
  group "worker" {
    task "idle" {
      driver = "exec"

      config {
        command = "/bin/sleep"
        args    = ["infinity"]
      }

      resources {
        cpu    = 100
        memory = 300
      }
    }
  }
}
