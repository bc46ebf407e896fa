---
argument_specs:
  main:
    short_description: Deploy the Nomad Autoscaler and its policies
    description:
      - Writes the job and its policies to C(nomad/) in the state folder, gives the clients their
        class and telemetry, and runs the job in Nomad.
      - The tags C(render), C(clients) and C(deploy) pick a step. Each of them renders.
    options:
      novatune_nomad_cluster_policies:
        type: raw
        description: Policies that size a pool of Nomad clients. They are dry runs unless told otherwise.
      novatune_nomad_job_policies:
        type: raw
        description: Policies that size a task group of a job.
      novatune_nomad_node_class:
        type: raw
        description: For each host. Makes it a client of that class, with telemetry on.
      novatune_nomad_config_dir:
        type: raw
        default: /etc/nomad.d
        description: For each host. The folder that its Nomad agent reads.
      novatune_nomad_address:
        type: raw
        description: The URL of Nomad's API, as the config host reaches it. By default C(NOMAD_ADDR) there.
      novatune_nomad_ca_cert:
        type: raw
        description: >-
          The path of the API's CA certificate on the config host. By default C(NOMAD_CACERT), or else
          the system's.
      novatune_nomad_client_cert:
        type: raw
        description: The path of a client certificate, for mutual TLS. By default C(NOMAD_CLIENT_CERT).
      novatune_nomad_client_key:
        type: raw
        description: The path of its key. By default C(NOMAD_CLIENT_KEY).
      novatune_nomad_tls_server_name:
        type: raw
        description: >-
          The name to expect in the API's certificate, such as C(server.global.nomad). By default
          C(NOMAD_TLS_SERVER_NAME), or else the URL's host.
      novatune_nomad_namespace:
        type: raw
        default: default
        description: The namespace of the Autoscaler's job, and of job policies that name none.
      novatune_nomad_autoscaler_version:
        type: raw
        default: 0.5.0
        description: The Autoscaler's release, 0.4.9 or later. It is the image's tag.
      novatune_nomad_autoscaler_driver:
        type: raw
        default: docker
        description: C(docker), or C(exec) or C(raw_exec) for a binary.
      novatune_nomad_autoscaler_image:
        type: raw
        default: hashicorp/nomad-autoscaler
        description: The image, without its tag.
      novatune_nomad_autoscaler_binary:
        type: raw
        default: /usr/bin/nomad-autoscaler
        description: The binary's path on the clients, where you have installed it.
      novatune_nomad_autoscaler_plugin_dir:
        type: raw
        description: The folder that holds the plugin C(os-nova), in your image or on the clients.
      novatune_nomad_autoscaler_datacenters:
        type: raw
        description: Where the job may run. By default in all.
      novatune_nomad_autoscaler_port:
        type: raw
        description: A fixed HTTP port. By default Nomad picks one.
      novatune_nomad_autoscaler_service_provider:
        type: raw
        default: nomad
        description: Where the service C(nomad-autoscaler) is registered, C(nomad) or C(consul).
      novatune_nomad_autoscaler_prometheus:
        type: raw
        description: The URL of a Prometheus for checks to ask. The clients then serve metrics in its format.
      novatune_nomad_autoscaler_prometheus_username:
        type: raw
        default: admin
        description: The user for its basic authentication.
      novatune_nomad_autoscaler_prometheus_ca_file:
        type: raw
        description: >-
          The absolute path of its CA's certificates on the config host, which the job then carries. By
          default the Autoscaler trusts the CAs of its image or client.
      novatune_nomad_autoscaler_targets:
        type: raw
        description: "The agent's settings for each target, such as C({aws-asg: {aws_region: eu-central-1}})."
  # Ansible renders the options of `main` before the role starts, and prints one that it cannot render.
  secrets:
    short_description: The secret variables of main. This is no entry point to run
    options:
      novatune_nomad_token:
        type: raw
        description: A management token. It is used for the run, and stored nowhere. By default C(NOMAD_TOKEN).
      novatune_nomad_autoscaler_credentials:
        type: raw
        description: The C(AWS_*) and C(OS_*) environment variables for the targets. They go into a Nomad Variable.
      novatune_nomad_autoscaler_prometheus_password:
        type: raw
        description: The password of Prometheus's user. It goes into a Nomad Variable. Without one, no login is sent.
