<?xml version="1.0" encoding="UTF-8"?>
<!-- Room in shared memory for large raw images under Fast DDS. Name this file in FASTRTPS_DEFAULT_PROFILES_FILE. -->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>large</transport_id>
      <type>SHM</type>
      <maxMessageSize>8388608</maxMessageSize>
      <segment_size>134217728</segment_size>
      <port_queue_capacity>8192</port_queue_capacity>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="large_images" is_default_profile="true">
    <rtps><userTransports><transport_id>large</transport_id></userTransports></rtps>
  </participant>
</profiles>
